"""Keeps one queue of requests for each session, in this process or shared through Postgres."""
