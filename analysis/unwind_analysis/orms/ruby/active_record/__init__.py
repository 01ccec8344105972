"""Active Record: tables from the schema or the migrations, entities from the models, rows from queries."""
