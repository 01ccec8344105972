"""The parts of `unwind check`: its formats, its fixes and its baseline."""
