"""Django's forms, REST framework's serializers and django-filter's filter sets, which all list fields."""
