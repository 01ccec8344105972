"""Mongoose: `schemas` reads what is declared, `documents` stands for what is found, and `model` ties them."""
