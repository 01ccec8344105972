"""TypeORM: `members` reads entities, `tables` names them by `naming`, and `model` answers queries."""
