"""Django and REST framework: querysets, instances, forms, serializers and signals."""
