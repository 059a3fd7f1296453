"""The parts of the program meet through these protocols, so that none has to import another."""
