"""Sequelize: `declarations` finds the models, `tables` applies its rules, and `model` answers queries."""
