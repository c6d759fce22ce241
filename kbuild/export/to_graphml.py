"""GraphML for Gephi, Cytoscape and NetworkX: a node for each term, and a directed edge for each relation."""

from kbuild.export.base import Export, Format, counted
from kbuild.export.xml_text import DECLARATION, escaped, xml_fault

KEYS = {
    "node": {"label": "string", "frequency": "long"},
    "edge": {
        "weight": "double",
        "rank": "int",
        "type": "string",
        "confidence": "double",
        "verdict": "string",
    },
}


def write(export: Export) -> str:
    frequencies = dict(export.con.execute("SELECT term, frequency FROM term").fetchall())
    # A NULL makes its whole element NULL, which concat() passes over.
    data = ", ".join(f"""'<data key="{key}">' || {key} || '</data>'""" for key in KEYS["edge"])
    rows = f"SELECT *, score AS weight FROM ({export.selection.rows_sql()})"
    edges = export.con.execute(f"SELECT term_a, term_b, concat({data}) FROM ({rows})").fetchall()
    terms = export.held((term for edge in edges for term in edge[:2]), xml_fault)
    nodes = {term: f"n{number}" for number, term in enumerate(sorted(terms))}
    edges = [edge for edge in edges if edge[0] in nodes and edge[1] in nodes]

    lines = [DECLARATION, '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">']
    for owner, keys in KEYS.items():
        lines += [
            f'<key id="{key}" for="{owner}" attr.name="{key}" attr.type="{keys[key]}"/>' for key in keys
        ]
    lines.append('<graph edgedefault="directed">')
    lines += [
        f'<node id="{node}"><data key="label">{escaped(term)}</data>'
        f'<data key="frequency">{frequencies.get(term) or 0}</data></node>'
        for term, node in nodes.items()
    ]
    lines += [f'<edge source="{nodes[a]}" target="{nodes[b]}">{data}</edge>' for a, b, data in edges]
    export.write_lines([*lines, "</graph>", "</graphml>"])
    return f"{counted(len(nodes), 'term')} and {counted(len(edges), 'relation')}"


FORMAT = Format(write)
