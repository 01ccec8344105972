"""TypeORM: `naming` has its rules for names, `tables` reads entities, and `model` answers queries."""
