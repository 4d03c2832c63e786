import datetime

from google.protobuf import duration_pb2 as _duration_pb2
from stepmesh.step.v1 import manifest_pb2 as _manifest_pb2
from stepmesh.step.v1 import result_pb2 as _result_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Refusal(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REFUSAL_UNSPECIFIED: _ClassVar[Refusal]
    REFUSAL_OTHER_INSTANCE: _ClassVar[Refusal]
    REFUSAL_FORGOTTEN: _ClassVar[Refusal]
    REFUSAL_DRAINING: _ClassVar[Refusal]
    REFUSAL_OTHER_ENVIRONMENT: _ClassVar[Refusal]
    REFUSAL_UNKNOWN_DEFINITION: _ClassVar[Refusal]
    REFUSAL_CANCELLED: _ClassVar[Refusal]
REFUSAL_UNSPECIFIED: Refusal
REFUSAL_OTHER_INSTANCE: Refusal
REFUSAL_FORGOTTEN: Refusal
REFUSAL_DRAINING: Refusal
REFUSAL_OTHER_ENVIRONMENT: Refusal
REFUSAL_UNKNOWN_DEFINITION: Refusal
REFUSAL_CANCELLED: Refusal

class DescribeRequest(_message.Message):
    __slots__ = ("known_manifest_hash",)
    KNOWN_MANIFEST_HASH_FIELD_NUMBER: _ClassVar[int]
    known_manifest_hash: str
    def __init__(self, known_manifest_hash: _Optional[str] = ...) -> None: ...

class DescribeResponse(_message.Message):
    __slots__ = ("startup_id", "manifest_hash", "manifest", "environment", "ticket", "draining")
    STARTUP_ID_FIELD_NUMBER: _ClassVar[int]
    MANIFEST_HASH_FIELD_NUMBER: _ClassVar[int]
    MANIFEST_FIELD_NUMBER: _ClassVar[int]
    ENVIRONMENT_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    DRAINING_FIELD_NUMBER: _ClassVar[int]
    startup_id: str
    manifest_hash: str
    manifest: _manifest_pb2.Manifest
    environment: str
    ticket: int
    draining: bool
    def __init__(self, startup_id: _Optional[str] = ..., manifest_hash: _Optional[str] = ..., manifest: _Optional[_Union[_manifest_pb2.Manifest, _Mapping]] = ..., environment: _Optional[str] = ..., ticket: _Optional[int] = ..., draining: _Optional[bool] = ...) -> None: ...

class Execution(_message.Message):
    __slots__ = ("id", "startup_id", "ticket")
    ID_FIELD_NUMBER: _ClassVar[int]
    STARTUP_ID_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    id: str
    startup_id: str
    ticket: int
    def __init__(self, id: _Optional[str] = ..., startup_id: _Optional[str] = ..., ticket: _Optional[int] = ...) -> None: ...

class ExecuteRequest(_message.Message):
    __slots__ = ("execution", "environment", "definition_id", "step", "scenario", "session", "parameters", "timeout", "traceparent", "released")
    class SessionEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _result_pb2.Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_result_pb2.Value, _Mapping]] = ...) -> None: ...
    class ParametersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Parameter
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Parameter, _Mapping]] = ...) -> None: ...
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    ENVIRONMENT_FIELD_NUMBER: _ClassVar[int]
    DEFINITION_ID_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    SCENARIO_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    TRACEPARENT_FIELD_NUMBER: _ClassVar[int]
    RELEASED_FIELD_NUMBER: _ClassVar[int]
    execution: Execution
    environment: str
    definition_id: str
    step: Step
    scenario: Scenario
    session: _containers.MessageMap[str, _result_pb2.Value]
    parameters: _containers.MessageMap[str, Parameter]
    timeout: _duration_pb2.Duration
    traceparent: str
    released: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, execution: _Optional[_Union[Execution, _Mapping]] = ..., environment: _Optional[str] = ..., definition_id: _Optional[str] = ..., step: _Optional[_Union[Step, _Mapping]] = ..., scenario: _Optional[_Union[Scenario, _Mapping]] = ..., session: _Optional[_Mapping[str, _result_pb2.Value]] = ..., parameters: _Optional[_Mapping[str, Parameter]] = ..., timeout: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., traceparent: _Optional[str] = ..., released: _Optional[_Iterable[str]] = ...) -> None: ...

class ExecuteResponse(_message.Message):
    __slots__ = ("result", "refusal", "ticket", "took", "age")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    TOOK_FIELD_NUMBER: _ClassVar[int]
    AGE_FIELD_NUMBER: _ClassVar[int]
    result: _result_pb2.Result
    refusal: Refusal
    ticket: int
    took: _duration_pb2.Duration
    age: _duration_pb2.Duration
    def __init__(self, result: _Optional[_Union[_result_pb2.Result, _Mapping]] = ..., refusal: _Optional[_Union[Refusal, str]] = ..., ticket: _Optional[int] = ..., took: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., age: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class CancelRequest(_message.Message):
    __slots__ = ("execution",)
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    execution: Execution
    def __init__(self, execution: _Optional[_Union[Execution, _Mapping]] = ...) -> None: ...

class CancelResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ReleaseRequest(_message.Message):
    __slots__ = ("execution_ids",)
    EXECUTION_IDS_FIELD_NUMBER: _ClassVar[int]
    execution_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, execution_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class ReleaseResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class InspectRequest(_message.Message):
    __slots__ = ("execution",)
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    execution: Execution
    def __init__(self, execution: _Optional[_Union[Execution, _Mapping]] = ...) -> None: ...

class InspectResponse(_message.Message):
    __slots__ = ("running", "queued")
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    QUEUED_FIELD_NUMBER: _ClassVar[int]
    running: bool
    queued: bool
    def __init__(self, running: _Optional[bool] = ..., queued: _Optional[bool] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("text", "keyword_type", "arguments", "table", "doc_string", "line")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    KEYWORD_TYPE_FIELD_NUMBER: _ClassVar[int]
    ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    DOC_STRING_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    text: str
    keyword_type: _manifest_pb2.KeywordType
    arguments: _containers.RepeatedCompositeFieldContainer[Argument]
    table: Table
    doc_string: DocString
    line: int
    def __init__(self, text: _Optional[str] = ..., keyword_type: _Optional[_Union[_manifest_pb2.KeywordType, str]] = ..., arguments: _Optional[_Iterable[_Union[Argument, _Mapping]]] = ..., table: _Optional[_Union[Table, _Mapping]] = ..., doc_string: _Optional[_Union[DocString, _Mapping]] = ..., line: _Optional[int] = ...) -> None: ...

class Argument(_message.Message):
    __slots__ = ("group", "parameter_type")
    GROUP_FIELD_NUMBER: _ClassVar[int]
    PARAMETER_TYPE_FIELD_NUMBER: _ClassVar[int]
    group: Group
    parameter_type: str
    def __init__(self, group: _Optional[_Union[Group, _Mapping]] = ..., parameter_type: _Optional[str] = ...) -> None: ...

class Group(_message.Message):
    __slots__ = ("value", "start", "children")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    CHILDREN_FIELD_NUMBER: _ClassVar[int]
    value: str
    start: int
    children: _containers.RepeatedCompositeFieldContainer[Group]
    def __init__(self, value: _Optional[str] = ..., start: _Optional[int] = ..., children: _Optional[_Iterable[_Union[Group, _Mapping]]] = ...) -> None: ...

class Table(_message.Message):
    __slots__ = ("rows",)
    ROWS_FIELD_NUMBER: _ClassVar[int]
    rows: _containers.RepeatedCompositeFieldContainer[Row]
    def __init__(self, rows: _Optional[_Iterable[_Union[Row, _Mapping]]] = ...) -> None: ...

class Row(_message.Message):
    __slots__ = ("cells",)
    CELLS_FIELD_NUMBER: _ClassVar[int]
    cells: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, cells: _Optional[_Iterable[str]] = ...) -> None: ...

class DocString(_message.Message):
    __slots__ = ("content", "media_type")
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    MEDIA_TYPE_FIELD_NUMBER: _ClassVar[int]
    content: str
    media_type: str
    def __init__(self, content: _Optional[str] = ..., media_type: _Optional[str] = ...) -> None: ...

class Scenario(_message.Message):
    __slots__ = ("id", "name", "tags", "uri", "line", "team_steps", "failed", "run_id", "ordinal", "may_retry", "feature", "rule", "written_steps", "seed", "today", "working_days", "calendar_today")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    URI_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    TEAM_STEPS_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    ORDINAL_FIELD_NUMBER: _ClassVar[int]
    MAY_RETRY_FIELD_NUMBER: _ClassVar[int]
    FEATURE_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    WRITTEN_STEPS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    TODAY_FIELD_NUMBER: _ClassVar[int]
    WORKING_DAYS_FIELD_NUMBER: _ClassVar[int]
    CALENDAR_TODAY_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    tags: _containers.RepeatedScalarFieldContainer[str]
    uri: str
    line: int
    team_steps: _containers.RepeatedScalarFieldContainer[str]
    failed: bool
    run_id: str
    ordinal: int
    may_retry: bool
    feature: Feature
    rule: Rule
    written_steps: _containers.RepeatedCompositeFieldContainer[WrittenStep]
    seed: bytes
    today: str
    working_days: WorkingDays
    calendar_today: str
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., tags: _Optional[_Iterable[str]] = ..., uri: _Optional[str] = ..., line: _Optional[int] = ..., team_steps: _Optional[_Iterable[str]] = ..., failed: _Optional[bool] = ..., run_id: _Optional[str] = ..., ordinal: _Optional[int] = ..., may_retry: _Optional[bool] = ..., feature: _Optional[_Union[Feature, _Mapping]] = ..., rule: _Optional[_Union[Rule, _Mapping]] = ..., written_steps: _Optional[_Iterable[_Union[WrittenStep, _Mapping]]] = ..., seed: _Optional[bytes] = ..., today: _Optional[str] = ..., working_days: _Optional[_Union[WorkingDays, _Mapping]] = ..., calendar_today: _Optional[str] = ...) -> None: ...

class WorkingDays(_message.Message):
    __slots__ = ("weekdays", "holidays")
    WEEKDAYS_FIELD_NUMBER: _ClassVar[int]
    HOLIDAYS_FIELD_NUMBER: _ClassVar[int]
    weekdays: _containers.RepeatedScalarFieldContainer[int]
    holidays: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, weekdays: _Optional[_Iterable[int]] = ..., holidays: _Optional[_Iterable[str]] = ...) -> None: ...

class Feature(_message.Message):
    __slots__ = ("name", "language", "scenarios", "text", "text_hash", "generated")
    NAME_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    SCENARIOS_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TEXT_HASH_FIELD_NUMBER: _ClassVar[int]
    GENERATED_FIELD_NUMBER: _ClassVar[int]
    name: str
    language: str
    scenarios: int
    text: str
    text_hash: str
    generated: bool
    def __init__(self, name: _Optional[str] = ..., language: _Optional[str] = ..., scenarios: _Optional[int] = ..., text: _Optional[str] = ..., text_hash: _Optional[str] = ..., generated: _Optional[bool] = ...) -> None: ...

class Rule(_message.Message):
    __slots__ = ("name", "line", "scenarios")
    NAME_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    SCENARIOS_FIELD_NUMBER: _ClassVar[int]
    name: str
    line: int
    scenarios: int
    def __init__(self, name: _Optional[str] = ..., line: _Optional[int] = ..., scenarios: _Optional[int] = ...) -> None: ...

class WrittenStep(_message.Message):
    __slots__ = ("text", "keyword_type", "line", "definition_id")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    KEYWORD_TYPE_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    DEFINITION_ID_FIELD_NUMBER: _ClassVar[int]
    text: str
    keyword_type: _manifest_pb2.KeywordType
    line: int
    definition_id: str
    def __init__(self, text: _Optional[str] = ..., keyword_type: _Optional[_Union[_manifest_pb2.KeywordType, str]] = ..., line: _Optional[int] = ..., definition_id: _Optional[str] = ...) -> None: ...

class Parameter(_message.Message):
    __slots__ = ("value", "secret")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    SECRET_FIELD_NUMBER: _ClassVar[int]
    value: str
    secret: bool
    def __init__(self, value: _Optional[str] = ..., secret: _Optional[bool] = ...) -> None: ...
