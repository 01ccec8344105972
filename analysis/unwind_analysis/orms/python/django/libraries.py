"""The fields of the models that Django and its usual companions supply."""

from dataclasses import replace

from unwind_analysis.orms.python.django.declarations import last_name
from unwind_analysis.orms.python.django.fields import FOREIGN_KEY, MANY_TO_MANY, ONE_TO_ONE, Field, Reference
from unwind_analysis.shapes.entities import Default


def _text(name: str, length: int, *, is_blank: bool = False, is_unique: bool = False) -> Field:
    return Field(name, "CharField", limits={"maxLength": length}, is_blank=is_blank, is_unique=is_unique)


def _switch(name: str, *, is_on: bool = False) -> Field:
    return Field(name, "BooleanField", default=Default(is_on))


def _moment(name: str) -> Field:
    return Field(name, "DateTimeField", is_nullable=True, is_blank=True)


def _key(name: str, target: str) -> Field:
    return Field(name, FOREIGN_KEY, target=Reference(target), on_delete="cascade")


def _many(name: str, target: str) -> Field:
    return Field(name, MANY_TO_MANY, target=Reference(target), is_blank=True)


def _counters(*names: str) -> tuple[Field, ...]:
    return tuple(Field(name, "PositiveIntegerField", is_editable=False) for name in names)


_ID = Field("id", "AutoField", is_primary=True, is_blank=True, generator="autoincrement")
_CREATED = Field("created", "DateTimeField", is_editable=False, is_blank=True, generator="now")
_STAMPS = (_CREATED, replace(_CREATED, name="modified", generator="updated"))
_BASE_USER = (_text("password", 128), _moment("last_login"))
_PERMISSIONS = (
    _switch("is_superuser"),
    _many("groups", "auth.Group"),
    _many("user_permissions", "auth.Permission"),
)
_USER = (
    *_BASE_USER,
    *_PERMISSIONS,
    _text("username", 150, is_unique=True),
    _text("first_name", 150, is_blank=True),
    _text("last_name", 150, is_blank=True),
    replace(_text("email", 254, is_blank=True), kind="EmailField"),
    _switch("is_staff"),
    _switch("is_active", is_on=True),
    Field("date_joined", "DateTimeField", default=Default("now", is_computed=True), generator="now"),
)
_CONTENT_TYPE = _key("content_type", "contenttypes.ContentType")
_TAG = (_text("name", 100, is_unique=True), replace(_text("slug", 100, is_unique=True), kind="SlugField"))
_TITLED = (_text("title", 255), Field("description", "TextField", is_nullable=True, is_blank=True))
_SESSION = (
    replace(_text("session_key", 40), is_primary=True),
    Field("session_data", "TextField"),
    Field("expire_date", "DateTimeField"),
)

# By package and class name, since each class can be imported from several modules.
_ABSTRACT: dict[str, tuple[Field, ...]] = {
    "django.Model": (),
    "django.AbstractBaseUser": _BASE_USER,
    "django.PermissionsMixin": _PERMISSIONS,
    "django.AbstractUser": _USER,
    "django.AbstractBaseSession": _SESSION,
    "taggit.TagBase": _TAG,
    "taggit.ItemBase": (),
    "taggit.TaggedItemBase": (_key("tag", "taggit.Tag"),),
    "taggit.CommonGenericTaggedItemBase": (_CONTENT_TYPE,),
    "taggit.GenericTaggedItemBase": (_CONTENT_TYPE, Field("object_id", "IntegerField")),
    "taggit.GenericUUIDTaggedItemBase": (_CONTENT_TYPE, Field("object_id", "UUIDField")),
    "mptt.MPTTModel": _counters("lft", "rght", "tree_id", "level"),
    "treebeard.MP_Node": (_text("path", 255, is_unique=True), *_counters("depth", "numchild")),
    "treebeard.NS_Node": _counters("lft", "rgt", "tree_id", "depth"),
    "treebeard.AL_Node": (),
    "tree_queries.TreeNode": (replace(_key("parent", "self"), is_nullable=True, is_blank=True),),
    "model_utils.TimeStampedModel": _STAMPS,
    "model_utils.TimeFramedModel": (_moment("start"), _moment("end")),
    "model_utils.StatusModel": (
        _text("status", 100, is_blank=True),
        replace(_CREATED, name="status_changed"),
    ),
    "model_utils.SoftDeletableModel": (_switch("is_removed"),),
    "model_utils.UUIDModel": (replace(_ID, kind="UUIDField", is_editable=False, generator="uuid"),),
    "django_extensions.TimeStampedModel": _STAMPS,
    "django_extensions.TitleDescriptionModel": _TITLED,
    "django_extensions.TitleSlugDescriptionModel": (*_TITLED, Field("slug", "SlugField", is_editable=False)),
    "django_extensions.ActivatorModel": (
        Field("status", "IntegerField", default=Default(1)),
        _moment("activate_date"),
        _moment("deactivate_date"),
    ),
    "polymorphic.PolymorphicModel": (
        replace(_CONTENT_TYPE, name="polymorphic_ctype", is_nullable=True, is_editable=False),
    ),
    "ordered_model.OrderedModel": _counters("order"),
    "ordered_model.OrderedModelBase": (),
    "safedelete.SafeDeleteModel": (
        replace(_moment("deleted"), is_editable=False),
        replace(_switch("deleted_by_cascade"), is_editable=False),
    ),
    "softdelete.SoftDeleteObject": (replace(_moment("deleted_at"), is_editable=False),),
    "wagtail.Orderable": (Field("sort_order", "IntegerField", is_nullable=True, is_editable=False),),
    "rest_framework_api_key.AbstractAPIKey": (
        replace(_text("id", 150), is_primary=True, is_editable=False),
        replace(_text("prefix", 8, is_unique=True), is_editable=False),
        replace(_text("hashed_key", 150), is_editable=False),
        _CREATED,
        _text("name", 50),
        _switch("revoked"),
        _moment("expiry_date"),
    ),
    **dict.fromkeys(("solo.SingletonModel", "django_lifecycle.LifecycleModel"), ()),
    **dict.fromkeys(("modelcluster.ClusterableModel", "parler.TranslatableModel"), ()),
}
# Each has a table of its own, by its label. They come from these packages.
CONCRETE: dict[str, tuple[Field, ...]] = {
    "auth.User": (_ID, *_USER),
    "auth.Group": (_ID, _text("name", 150, is_unique=True), _many("permissions", "auth.Permission")),
    "auth.Permission": (_ID, _text("name", 255), _CONTENT_TYPE, _text("codename", 100)),
    "contenttypes.ContentType": (_ID, _text("app_label", 100), _text("model", 100)),
    "sites.Site": (_ID, _text("domain", 100, is_unique=True), _text("name", 50)),
    "sessions.Session": _SESSION,
    "authtoken.Token": (
        replace(_text("key", 40), is_primary=True),
        replace(_key("user", "auth.User"), kind=ONE_TO_ONE, is_unique=True),
        _CREATED,
    ),
    "taggit.Tag": (_ID, *_TAG),
    "wagtailcore.Page": (_ID, _text("title", 255)),
}
OWN_TABLES = {
    "contenttypes.ContentType": "django_content_type",
    "sites.Site": "django_site",
    "sessions.Session": "django_session",
}
_PACKAGES = ("django", "rest_framework", "taggit", "wagtail")
_LABELS = {last_name(label): label for label in CONCRETE}


def abstract_fields(path: str) -> tuple[Field, ...] | None:
    return _ABSTRACT.get(f"{path.partition('.')[0]}.{last_name(path)}")


def concrete_label(path: str) -> str | None:
    is_known = path.partition(".")[0] in _PACKAGES and ".models." in path and "(" not in path
    return _LABELS.get(last_name(path)) if is_known else None
