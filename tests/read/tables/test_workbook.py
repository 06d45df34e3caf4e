"""Workbooks, written here as the least that the format allows."""

import io
import zipfile

import pytest
from samples import BETA

SCHEMAS = "http://schemas.openxmlformats.org"
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"


def cell(place, value):
    if isinstance(value, str) and value.startswith("#"):
        return f'<c r="{place}" t="e"><v>{value}</v></c>'
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
    return "" if value is None else f'<c r="{place}"><v>{value}</v></c>'


def sheet(rows, merged):
    cells = ["".join(cell(f"{c}{r}", value) for c, value in zip("ABCDEF", row)) for r, row in enumerate(rows, 1)]
    data = "".join(f'<row r="{number}">{row}</row>' for number, row in enumerate(cells, 1))
    merges = "".join(f'<mergeCell ref="{cells}"/>' for cells in merged)
    return f"<worksheet><sheetData>{data}</sheetData><mergeCells>{merges}</mergeCells></worksheet>"


def relations(kind, targets):
    links = "".join(f'<Relationship Id="{i}" Type="{RELATIONS}/{kind}" Target="{t}"/>' for i, t in targets.items())
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{links}</Relationships>'


def workbook(merged=(), **sheets):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        names = "".join(f'<sheet name="{name}" sheetId="{i}" r:id="{name}"/>' for i, name in enumerate(sheets, 1))
        archive.writestr("_rels/.rels", relations("officeDocument", {"book": "xl/workbook.xml"}))
        archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{RELATIONS}"><sheets>{names}</sheets></workbook>')
        archive.writestr(
            "xl/_rels/workbook.xml.rels", relations("worksheet", {n: f"worksheets/{n}.xml" for n in sheets})
        )
        for name, rows in sheets.items():
            archive.writestr(f"xl/worksheets/{name}.xml", sheet(rows, merged))
    return file.getvalue()


REPORT = [[], [None, "Signups"], [], [None, "g", "successes", "trials"], [None, "a\nb", 3, 10], [None, "c", 4, 1200]]


def test_titles_totals_and_lines_are_as_in_text(bayes):
    assert bayes(BETA, workbook(Data=[*REPORT, [None, "Total", 7, 1210]], Empty=[])).out == "8\t1204\n"
    broken = workbook(Data=[*REPORT, [None, "d", "#N/A", 5]])
    assert bayes(BETA, broken).refused("line 7", "--na '#N/A'", "--lines -6")
    assert bayes(f"{BETA} --lines -6", broken).out == bayes(f"{BETA} --na '#N/A'", broken).out == "8\t1204\n"


def test_one_of_several_sheets(bayes):
    book = workbook(March=[["ok"], [1], [None], [0]], April=REPORT)
    assert bayes(BETA, book).refused("--sheet", "March", "April")
    assert bayes(f"{BETA} --sheet april", book).out == "8\t1204\n"
    assert bayes(f"{BETA} --sheet March", book).refused("line 3", "--missing")
    assert bayes(f"{BETA} --sheet Apil", book).refused("did you mean 'April'")
    assert bayes(f"{BETA} --sheet April", "ok\n1\n").refused("--sheet")


def test_stored_numbers_have_no_locale(bayes):
    book = workbook(Data=[["x", "note"], [1.234, "1,5"], [2.766, "2,5"]])
    assert float(bayes("update normal --value x --get mu.mle", book).out) == pytest.approx(2)


def test_a_merged_label_belongs_to_each_of_its_rows(bayes):
    book = workbook(["B5:B6"], Data=[*REPORT[:5], [None, None, 4, 1200]])
    assert bayes(f"{BETA} --by g", book).out == "8\t1204\n"


def test_what_is_no_workbook_or_is_empty(bayes):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("data.csv", "ok\n1\n")
    assert bayes(BETA, file.getvalue()).refused("CSV")
    assert bayes(BETA, workbook(Data=REPORT)[:300]).refused("workbook")
    assert bayes(BETA, workbook(Data=[])).refused("--allow-empty")
