"""One queue of messages for each session, kept in this process or shared through Postgres."""
