"""Guards pause a turn for an approval, repair it after a refusal, or end it when its calls repeat."""
