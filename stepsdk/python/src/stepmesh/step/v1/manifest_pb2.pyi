import datetime

from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PatternKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PATTERN_KIND_UNSPECIFIED: _ClassVar[PatternKind]
    PATTERN_KIND_CUCUMBER_EXPRESSION: _ClassVar[PatternKind]
    PATTERN_KIND_REGULAR_EXPRESSION: _ClassVar[PatternKind]

class KeywordType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    KEYWORD_TYPE_UNSPECIFIED: _ClassVar[KeywordType]
    KEYWORD_TYPE_GIVEN: _ClassVar[KeywordType]
    KEYWORD_TYPE_WHEN: _ClassVar[KeywordType]
    KEYWORD_TYPE_THEN: _ClassVar[KeywordType]

class Need(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    NEED_UNSPECIFIED: _ClassVar[Need]
    NEED_NONE: _ClassVar[Need]
    NEED_REQUIRED: _ClassVar[Need]

class HookKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    HOOK_KIND_UNSPECIFIED: _ClassVar[HookKind]
    HOOK_KIND_BEFORE_RUN: _ClassVar[HookKind]
    HOOK_KIND_BEFORE_SCENARIO: _ClassVar[HookKind]
    HOOK_KIND_AFTER_SCENARIO: _ClassVar[HookKind]
    HOOK_KIND_AFTER_RUN: _ClassVar[HookKind]
PATTERN_KIND_UNSPECIFIED: PatternKind
PATTERN_KIND_CUCUMBER_EXPRESSION: PatternKind
PATTERN_KIND_REGULAR_EXPRESSION: PatternKind
KEYWORD_TYPE_UNSPECIFIED: KeywordType
KEYWORD_TYPE_GIVEN: KeywordType
KEYWORD_TYPE_WHEN: KeywordType
KEYWORD_TYPE_THEN: KeywordType
NEED_UNSPECIFIED: Need
NEED_NONE: Need
NEED_REQUIRED: Need
HOOK_KIND_UNSPECIFIED: HookKind
HOOK_KIND_BEFORE_RUN: HookKind
HOOK_KIND_BEFORE_SCENARIO: HookKind
HOOK_KIND_AFTER_SCENARIO: HookKind
HOOK_KIND_AFTER_RUN: HookKind

class Manifest(_message.Message):
    __slots__ = ("team", "contact", "version", "patterns", "parameter_types", "hooks", "keeps_state", "max_concurrent", "plain_numbers", "steps_files", "runner", "own_suite")
    TEAM_FIELD_NUMBER: _ClassVar[int]
    CONTACT_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    PATTERNS_FIELD_NUMBER: _ClassVar[int]
    PARAMETER_TYPES_FIELD_NUMBER: _ClassVar[int]
    HOOKS_FIELD_NUMBER: _ClassVar[int]
    KEEPS_STATE_FIELD_NUMBER: _ClassVar[int]
    MAX_CONCURRENT_FIELD_NUMBER: _ClassVar[int]
    PLAIN_NUMBERS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FILES_FIELD_NUMBER: _ClassVar[int]
    RUNNER_FIELD_NUMBER: _ClassVar[int]
    OWN_SUITE_FIELD_NUMBER: _ClassVar[int]
    team: str
    contact: str
    version: str
    patterns: _containers.RepeatedCompositeFieldContainer[Pattern]
    parameter_types: _containers.RepeatedCompositeFieldContainer[ParameterType]
    hooks: _containers.RepeatedCompositeFieldContainer[Hook]
    keeps_state: bool
    max_concurrent: int
    plain_numbers: bool
    steps_files: _containers.RepeatedCompositeFieldContainer[StepsFile]
    runner: str
    own_suite: OwnSuite
    def __init__(self, team: _Optional[str] = ..., contact: _Optional[str] = ..., version: _Optional[str] = ..., patterns: _Optional[_Iterable[_Union[Pattern, _Mapping]]] = ..., parameter_types: _Optional[_Iterable[_Union[ParameterType, _Mapping]]] = ..., hooks: _Optional[_Iterable[_Union[Hook, _Mapping]]] = ..., keeps_state: _Optional[bool] = ..., max_concurrent: _Optional[int] = ..., plain_numbers: _Optional[bool] = ..., steps_files: _Optional[_Iterable[_Union[StepsFile, _Mapping]]] = ..., runner: _Optional[str] = ..., own_suite: _Optional[_Union[OwnSuite, _Mapping]] = ...) -> None: ...

class OwnSuite(_message.Message):
    __slots__ = ("source", "tags", "names", "files")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    source: str
    tags: str
    names: _containers.RepeatedScalarFieldContainer[str]
    files: _containers.RepeatedCompositeFieldContainer[FeatureFile]
    def __init__(self, source: _Optional[str] = ..., tags: _Optional[str] = ..., names: _Optional[_Iterable[str]] = ..., files: _Optional[_Iterable[_Union[FeatureFile, _Mapping]]] = ...) -> None: ...

class FeatureFile(_message.Message):
    __slots__ = ("sha256", "left_out")
    SHA256_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    sha256: str
    left_out: bool
    def __init__(self, sha256: _Optional[str] = ..., left_out: _Optional[bool] = ...) -> None: ...

class StepsFile(_message.Message):
    __slots__ = ("file", "text")
    FILE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    file: str
    text: str
    def __init__(self, file: _Optional[str] = ..., text: _Optional[str] = ...) -> None: ...

class Pattern(_message.Message):
    __slots__ = ("id", "kind", "source", "keyword_type", "location", "repeatable", "timeout", "table", "doc_string", "order", "description", "examples", "needs", "provides", "deprecation", "yields_to", "shared")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    KEYWORD_TYPE_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    REPEATABLE_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    DOC_STRING_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    EXAMPLES_FIELD_NUMBER: _ClassVar[int]
    NEEDS_FIELD_NUMBER: _ClassVar[int]
    PROVIDES_FIELD_NUMBER: _ClassVar[int]
    DEPRECATION_FIELD_NUMBER: _ClassVar[int]
    YIELDS_TO_FIELD_NUMBER: _ClassVar[int]
    SHARED_FIELD_NUMBER: _ClassVar[int]
    id: str
    kind: PatternKind
    source: str
    keyword_type: KeywordType
    location: Location
    repeatable: bool
    timeout: _duration_pb2.Duration
    table: Need
    doc_string: Need
    order: int
    description: str
    examples: _containers.RepeatedScalarFieldContainer[str]
    needs: _containers.RepeatedScalarFieldContainer[str]
    provides: _containers.RepeatedScalarFieldContainer[str]
    deprecation: Deprecation
    yields_to: str
    shared: bool
    def __init__(self, id: _Optional[str] = ..., kind: _Optional[_Union[PatternKind, str]] = ..., source: _Optional[str] = ..., keyword_type: _Optional[_Union[KeywordType, str]] = ..., location: _Optional[_Union[Location, _Mapping]] = ..., repeatable: _Optional[bool] = ..., timeout: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., table: _Optional[_Union[Need, str]] = ..., doc_string: _Optional[_Union[Need, str]] = ..., order: _Optional[int] = ..., description: _Optional[str] = ..., examples: _Optional[_Iterable[str]] = ..., needs: _Optional[_Iterable[str]] = ..., provides: _Optional[_Iterable[str]] = ..., deprecation: _Optional[_Union[Deprecation, _Mapping]] = ..., yields_to: _Optional[str] = ..., shared: _Optional[bool] = ...) -> None: ...

class Deprecation(_message.Message):
    __slots__ = ("replacement",)
    REPLACEMENT_FIELD_NUMBER: _ClassVar[int]
    replacement: str
    def __init__(self, replacement: _Optional[str] = ...) -> None: ...

class ParameterType(_message.Message):
    __slots__ = ("name", "regular_expressions", "location", "order")
    NAME_FIELD_NUMBER: _ClassVar[int]
    REGULAR_EXPRESSIONS_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    name: str
    regular_expressions: _containers.RepeatedScalarFieldContainer[str]
    location: Location
    order: int
    def __init__(self, name: _Optional[str] = ..., regular_expressions: _Optional[_Iterable[str]] = ..., location: _Optional[_Union[Location, _Mapping]] = ..., order: _Optional[int] = ...) -> None: ...

class Hook(_message.Message):
    __slots__ = ("id", "kind", "name", "tags", "location", "timeout", "repeatable", "order", "provides", "lock", "reads_feature", "per_instance")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    REPEATABLE_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    PROVIDES_FIELD_NUMBER: _ClassVar[int]
    LOCK_FIELD_NUMBER: _ClassVar[int]
    READS_FEATURE_FIELD_NUMBER: _ClassVar[int]
    PER_INSTANCE_FIELD_NUMBER: _ClassVar[int]
    id: str
    kind: HookKind
    name: str
    tags: str
    location: Location
    timeout: _duration_pb2.Duration
    repeatable: bool
    order: int
    provides: _containers.RepeatedScalarFieldContainer[str]
    lock: str
    reads_feature: bool
    per_instance: bool
    def __init__(self, id: _Optional[str] = ..., kind: _Optional[_Union[HookKind, str]] = ..., name: _Optional[str] = ..., tags: _Optional[str] = ..., location: _Optional[_Union[Location, _Mapping]] = ..., timeout: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., repeatable: _Optional[bool] = ..., order: _Optional[int] = ..., provides: _Optional[_Iterable[str]] = ..., lock: _Optional[str] = ..., reads_feature: _Optional[bool] = ..., per_instance: _Optional[bool] = ...) -> None: ...

class Location(_message.Message):
    __slots__ = ("file", "line")
    FILE_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    file: str
    line: int
    def __init__(self, file: _Optional[str] = ..., line: _Optional[int] = ...) -> None: ...
