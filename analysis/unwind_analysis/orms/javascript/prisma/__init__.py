"""Prisma: the models of its schema files, and the rows that its client gives."""
