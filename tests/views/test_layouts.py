import json
import re

import jupyter_jit as jj
from benchmarks.meshes.workloads import mesh_for
from jupyter_jit.views import pages, text
from jupyter_jit.views.tabs import tabs_for


def test_the_report_says_which_loop_does_what_and_how_full_the_tree_is():
    @jj.jit(eager=True)
    def spread(u, v):
        for i in u:
            for d in range(2):
                v[i + d] += u[i]
        u.deactivate(0)

    u, v = jj.layout().pointer(10).bitmasked(4).fields(u=float, v="f4")
    u[7] = 1
    spread(u, v)
    report = jj.explain(spread)
    first = report.regions[0].span.line + 2
    uses = report.regions[0].variants[0].fields
    assert {(use.field, use.verb, use.loop and use.loop.line) for use in uses} == {
        *(("u", verb, first) for verb in ("visits", "reads")),
        *(("v", verb, first) for verb in ("reads", "writes", "activates")),
        ("u", "deactivates", None),
    }
    (layout,) = json.loads(report.to_json())["layouts"]
    assert [(level["active"], level["cells"]) for level in layout["levels"]] == [(2, 10), (2, 40)]
    assert (layout["dense_bytes"], layout["blocks"]["bits"]) == (480, "6000")
    assert "pointer(10): 2 active (20%), 40 B" in text.render(report)

    u[39] = 1
    assert jj.explain(spread).layouts[0].blocks.bits == "6040"
    del u, v
    report = jj.explain(spread)
    (tab,) = (tab for tab in tabs_for(report) if tab.title == "Layouts")
    assert "are gone" in pages.tab_html(tab, report, figures=False)


def test_a_vast_field_shows_its_active_part_and_its_name_as_text():
    (u,) = jj.layout().hash(2**50, None, 4).dense(2, 2, 2).fields(**{"<b>": int})
    assert "<svg" not in u._repr_html_()
    u[2**40, -6, 0] = u[2**40 + 2, 5, 7] = 1
    html = u._repr_html_()
    assert "<b>" not in html
    assert re.findall(r" d='(.*?)'", html) == ["M0 0.5h1", "M3 5.5h1"]
    assert f"axis 0: {2**40} to {2**40 + 1}" in html


def test_the_report_draws_a_meshs_patches_where_they_are():
    @jj.jit(eager=True)
    def count(mesh, n):
        for edge in mesh.edges:
            n[edge.vertices[0]] += 1

    points, cells = mesh_for("meshes_normals", 2000)
    is_kept = (points[cells].mean(axis=1)[:, :2] < 0.5).any(axis=1)
    mesh = jj.Mesh(points, cells[is_kept])
    count(mesh, *mesh.vertices.attributes(n=int))
    report = jj.explain(count)
    (found,) = json.loads(report.to_json())["meshes"]
    assert found["relations"]["edges to vertices"] == 2 * found["counts"]["edges"]
    rows = found["picture"]["rows"]
    assert set("".join(row[43:] for row in rows[:37])) == {"."}
    assert len(set("".join(row[2:-2] for row in rows[43:-2]))) > 2
    assert "." not in "".join(row[2:-2] for row in rows[43:-2])
    assert f"Mesh of triangles: 24 patches in {found['waves']} waves" in text.render(report)
    (tab,) = (tab for tab in tabs_for(report) if tab.title == "Layouts")
    assert pages.tab_html(tab, report, figures=False).count("<path") == found["waves"]


def test_a_mesh_displays_a_cut_through_itself_if_its_points_allow():
    assert "in a cut across" in jj.Mesh(*mesh_for("meshes_forces", 500))._repr_html_()
    assert "seen along" in jj.Mesh([[0, 0], [1, 1], [2, 2]], [[0, 1, 2]])._repr_html_()
    assert "<svg" not in jj.Mesh([[0, 0]] * 3, [[0, 1, 2]])._repr_html_()
