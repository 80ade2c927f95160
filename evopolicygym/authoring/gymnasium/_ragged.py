"""The values of Gymnasium's Sequence, Graph and OneOf spaces as PolicyValues, and back."""

from __future__ import annotations

from collections.abc import Sequence
from operator import index

import numpy
from gymnasium import Space, spaces
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate

from codegen.runtime import Unchecked
from evopolicygym.encoding.codecs import Codec


def unstacked(item: Space[Unchecked], batch: Unchecked) -> list[Unchecked]:
    """The items of a batch, which for a space of arrays is one array."""
    if isinstance(batch, numpy.ndarray):
        return list(batch)
    return list(iterate(batch_space(item, 1), batch))


def _stacked(item: Codec, values: Sequence[Unchecked]) -> Unchecked:
    batch: Unchecked = create_empty_array(item.space, len(values))
    return concatenate(item.space, list(map(item.encode, values)), batch) if values else batch


def sequence_items(space: spaces.Sequence, value: Unchecked) -> Sequence[Unchecked]:
    return unstacked(space.feature_space, value) if space.stack else value


def sequence_codec(space: spaces.Sequence, item: Codec) -> Codec:
    """A list."""
    return Codec(
        space,
        lambda value: _stacked(item, value) if space.stack else tuple(map(item.encode, value)),
        lambda value: list(map(item.decode, sequence_items(space, value))),
    )


def graph_codec(space: spaces.Graph, node: Codec, edge: Codec | None) -> Codec:
    """An object of `nodes` and, if it may have any, `edges` and `edge_links`; those may be empty."""

    def encode(value: Unchecked) -> spaces.GraphInstance:
        nodes = _stacked(node, value["nodes"])
        if not (edge and (value["edges"] or value["edge_links"])):
            return spaces.GraphInstance(nodes, None, None)
        links = numpy.array(value["edge_links"], numpy.int64).reshape(-1, 2)
        return spaces.GraphInstance(nodes, _stacked(edge, value["edges"]), links)

    def decode(graph: Unchecked) -> Unchecked:
        value = {"nodes": list(map(node.decode, unstacked(node.space, graph.nodes)))}
        if edge and graph.edges is None:
            value |= {"edges": [], "edge_links": []}
        elif edge:
            value["edges"] = list(map(edge.decode, unstacked(edge.space, graph.edges)))
            value["edge_links"] = numpy.asarray(graph.edge_links).tolist()
        return value

    return Codec(space, encode, decode)


def choice_codec(space: Space[Unchecked], options: Sequence[Codec]) -> Codec:
    """An object of `choice`, which counts the alternatives from 0, and `value`."""
    return Codec(
        space,
        lambda given: (given["choice"], options[given["choice"]].encode(given["value"])),
        lambda pair: {"choice": index(pair[0]), "value": options[pair[0]].decode(pair[1])},
    )
