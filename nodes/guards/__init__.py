"""Guards pause a turn for an approval, repair it after a refusal, stop repeated calls and take snapshots."""
