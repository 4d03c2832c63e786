import datetime

from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Outcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OUTCOME_UNSPECIFIED: _ClassVar[Outcome]
    OUTCOME_PASSED: _ClassVar[Outcome]
    OUTCOME_FAILED: _ClassVar[Outcome]
    OUTCOME_PENDING: _ClassVar[Outcome]
    OUTCOME_SKIPPED: _ClassVar[Outcome]
    OUTCOME_TIMED_OUT: _ClassVar[Outcome]
    OUTCOME_CANCELLED: _ClassVar[Outcome]
    OUTCOME_STATE_LOST: _ClassVar[Outcome]
    OUTCOME_UNKNOWN: _ClassVar[Outcome]
OUTCOME_UNSPECIFIED: Outcome
OUTCOME_PASSED: Outcome
OUTCOME_FAILED: Outcome
OUTCOME_PENDING: Outcome
OUTCOME_SKIPPED: Outcome
OUTCOME_TIMED_OUT: Outcome
OUTCOME_CANCELLED: Outcome
OUTCOME_STATE_LOST: Outcome
OUTCOME_UNKNOWN: Outcome

class Result(_message.Message):
    __slots__ = ("outcome", "message", "error_type", "stack", "abandoned", "reads", "changes", "evidence", "masks", "delegate", "run_hold", "had_effect")
    class ChangesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    ERROR_TYPE_FIELD_NUMBER: _ClassVar[int]
    STACK_FIELD_NUMBER: _ClassVar[int]
    ABANDONED_FIELD_NUMBER: _ClassVar[int]
    READS_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    MASKS_FIELD_NUMBER: _ClassVar[int]
    DELEGATE_FIELD_NUMBER: _ClassVar[int]
    RUN_HOLD_FIELD_NUMBER: _ClassVar[int]
    HAD_EFFECT_FIELD_NUMBER: _ClassVar[int]
    outcome: Outcome
    message: str
    error_type: str
    stack: str
    abandoned: bool
    reads: _containers.RepeatedScalarFieldContainer[str]
    changes: _containers.MessageMap[str, Value]
    evidence: Evidence
    masks: _containers.RepeatedScalarFieldContainer[str]
    delegate: str
    run_hold: RunHold
    had_effect: bool
    def __init__(self, outcome: _Optional[_Union[Outcome, str]] = ..., message: _Optional[str] = ..., error_type: _Optional[str] = ..., stack: _Optional[str] = ..., abandoned: _Optional[bool] = ..., reads: _Optional[_Iterable[str]] = ..., changes: _Optional[_Mapping[str, Value]] = ..., evidence: _Optional[_Union[Evidence, _Mapping]] = ..., masks: _Optional[_Iterable[str]] = ..., delegate: _Optional[str] = ..., run_hold: _Optional[_Union[RunHold, _Mapping]] = ..., had_effect: _Optional[bool] = ...) -> None: ...

class RunHold(_message.Message):
    __slots__ = ("held", "version")
    HELD_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    held: bool
    version: int
    def __init__(self, held: _Optional[bool] = ..., version: _Optional[int] = ...) -> None: ...

class Value(_message.Message):
    __slots__ = ("json", "secret")
    JSON_FIELD_NUMBER: _ClassVar[int]
    SECRET_FIELD_NUMBER: _ClassVar[int]
    json: str
    secret: bool
    def __init__(self, json: _Optional[str] = ..., secret: _Optional[bool] = ...) -> None: ...

class Evidence(_message.Message):
    __slots__ = ("attachments", "calls", "spans", "notes")
    ATTACHMENTS_FIELD_NUMBER: _ClassVar[int]
    CALLS_FIELD_NUMBER: _ClassVar[int]
    SPANS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    attachments: _containers.RepeatedCompositeFieldContainer[Attachment]
    calls: _containers.RepeatedCompositeFieldContainer[Call]
    spans: _containers.RepeatedCompositeFieldContainer[Span]
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, attachments: _Optional[_Iterable[_Union[Attachment, _Mapping]]] = ..., calls: _Optional[_Iterable[_Union[Call, _Mapping]]] = ..., spans: _Optional[_Iterable[_Union[Span, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class Attachment(_message.Message):
    __slots__ = ("media_type", "file_name", "text", "data", "time")
    MEDIA_TYPE_FIELD_NUMBER: _ClassVar[int]
    FILE_NAME_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    media_type: str
    file_name: str
    text: str
    data: bytes
    time: _timestamp_pb2.Timestamp
    def __init__(self, media_type: _Optional[str] = ..., file_name: _Optional[str] = ..., text: _Optional[str] = ..., data: _Optional[bytes] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class Call(_message.Message):
    __slots__ = ("method", "url", "request", "response", "status", "error", "start", "duration", "span_id", "rpc_status")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    URL_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    DURATION_FIELD_NUMBER: _ClassVar[int]
    SPAN_ID_FIELD_NUMBER: _ClassVar[int]
    RPC_STATUS_FIELD_NUMBER: _ClassVar[int]
    method: str
    url: str
    request: Payload
    response: Payload
    status: int
    error: str
    start: _timestamp_pb2.Timestamp
    duration: _duration_pb2.Duration
    span_id: bytes
    rpc_status: str
    def __init__(self, method: _Optional[str] = ..., url: _Optional[str] = ..., request: _Optional[_Union[Payload, _Mapping]] = ..., response: _Optional[_Union[Payload, _Mapping]] = ..., status: _Optional[int] = ..., error: _Optional[str] = ..., start: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., duration: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., span_id: _Optional[bytes] = ..., rpc_status: _Optional[str] = ...) -> None: ...

class Payload(_message.Message):
    __slots__ = ("headers", "body", "size")
    HEADERS_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    headers: _containers.RepeatedCompositeFieldContainer[Header]
    body: bytes
    size: int
    def __init__(self, headers: _Optional[_Iterable[_Union[Header, _Mapping]]] = ..., body: _Optional[bytes] = ..., size: _Optional[int] = ...) -> None: ...

class Header(_message.Message):
    __slots__ = ("name", "value")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: str
    def __init__(self, name: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...

class Span(_message.Message):
    __slots__ = ("id", "parent_id", "name", "kind", "start_unix_nano", "end_unix_nano", "text_attributes", "integer_attributes", "failed", "error")
    class TextAttributesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class IntegerAttributesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    PARENT_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    START_UNIX_NANO_FIELD_NUMBER: _ClassVar[int]
    END_UNIX_NANO_FIELD_NUMBER: _ClassVar[int]
    TEXT_ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    INTEGER_ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    id: bytes
    parent_id: bytes
    name: str
    kind: int
    start_unix_nano: int
    end_unix_nano: int
    text_attributes: _containers.ScalarMap[str, str]
    integer_attributes: _containers.ScalarMap[str, int]
    failed: bool
    error: str
    def __init__(self, id: _Optional[bytes] = ..., parent_id: _Optional[bytes] = ..., name: _Optional[str] = ..., kind: _Optional[int] = ..., start_unix_nano: _Optional[int] = ..., end_unix_nano: _Optional[int] = ..., text_attributes: _Optional[_Mapping[str, str]] = ..., integer_attributes: _Optional[_Mapping[str, int]] = ..., failed: _Optional[bool] = ..., error: _Optional[str] = ...) -> None: ...
