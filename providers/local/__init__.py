"""The embedded model, which llama.cpp runs on this machine, and the model servers that people run themselves."""
