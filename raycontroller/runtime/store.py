"""An indexed set of objects of one source. Only its informer writes to it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from raycontroller.kube.objects import Key, Object

# Neither can be the key of a label.
NAME = ":name"
OWNER = ":owner"


class Topic(NamedTuple):
    """One way to look objects up: by `NAME`, by `OWNER` or by an indexed label."""

    namespace: str
    field: str
    value: str


class Store[ObjectT: Object]:
    def __init__(self, indexed: Iterable[str] = ()) -> None:
        self._labels = tuple(indexed)
        self._objects: dict[Key, ObjectT] = {}
        self._index: dict[Topic, dict[str, ObjectT]] = {}

    def __len__(self) -> int:
        return len(self._objects)

    def __iter__(self) -> Iterator[ObjectT]:
        return iter(self._objects.values())

    def get(self, key: Key) -> ObjectT | None:
        return self._objects.get(key)

    def find(self, topic: Topic) -> list[ObjectT]:
        if topic.field == NAME:
            found = self._objects.get(Key(topic.namespace, topic.value))
            return [] if found is None else [found]
        return list(self._index.get(topic, {}).values())

    def topics(self, item: ObjectT) -> list[Topic]:
        """Every lookup that finds this object."""
        meta = item.metadata
        return [Topic(meta.namespace, NAME, meta.name), *self._entries(item)]

    def put(self, item: ObjectT) -> ObjectT | None:
        """Returns the object that this one replaces."""
        old = self.remove(item.metadata.key)
        self._objects[item.metadata.key] = item
        for topic in self._entries(item):
            self._index.setdefault(topic, {})[item.metadata.name] = item
        return old

    def remove(self, key: Key) -> ObjectT | None:
        old = self._objects.pop(key, None)
        for topic in self._entries(old) if old else ():
            del self._index[topic][key.name]
            if not self._index[topic]:
                del self._index[topic]
        return old

    def _entries(self, item: ObjectT) -> Iterator[Topic]:
        meta = item.metadata
        if owner := meta.controller_uid:
            yield Topic(meta.namespace, OWNER, owner)
        for label in self._labels:
            if label in meta.labels:
                yield Topic(meta.namespace, label, meta.labels[label])
