import builtins
import io
import platform

import pypdf
import pytest
from PIL import Image

from evalspec import InputError, check
from evalspec.report.formats import pdf
from evalspec.report.formats.html import render_html
from tests.report.panel import example
from tests.report.scenes import scene, signoff


@pytest.fixture(scope="module")
def pango():
    try:
        pdf.pdf_of("", [])
    except InputError as error:
        pytest.skip(str(error))


def test_the_pdf_is_an_archive_whose_first_page_stands_alone(pango):
    document = scene("conflict")
    reader = pypdf.PdfReader(io.BytesIO(pdf.render_pdf(document, signoffs=[signoff(document)], paper="letter")))
    pages = ["".join(page.extract_text().split()) for page in reader.pages]
    assert all(document.digest in page for page in pages)
    assert all(
        part in pages[0] for part in ("cannotbothbesatisfied", "productgivesway", "bettermodel", "flattersitself")
    )
    assert dict(reader.attachments) == {"result.json": [document.to_json().encode()], "a.json": [b"{}"]}
    assert (reader.xmp_metadata.pdfaid_part, reader.xmp_metadata.pdfaid_conformance) == ("3", "B")
    assert (reader.pages[0].mediabox.width, reader.pages[0].mediabox.height) == (612, 792)


def test_the_ways_out_of_bands_by_group_fit_the_first_page(pango):
    first = pypdf.PdfReader(io.BytesIO(pdf.render_pdf(check(*example("lending")[:2])._document))).pages[0]
    assert all(part in "".join(first.extract_text().split()) for part in ("isassumedtocatch", "abetteronemayexist"))


@pytest.mark.parametrize("name", ["monitoring", "screening"])
def test_the_fullest_examples_have_a_first_page_of_one_page_with_the_command(pango, name):
    document = check(*example(name)[:2], **example(name)[2])._document
    page = render_html(document, paper="letter").partition("</section>")[0]
    (only,) = pypdf.PdfReader(io.BytesIO(pdf.pdf_of(page, []))).pages
    assert "evalspecsettle" in "".join(only.extract_text().split())


def test_the_signature_boxes_share_a_page_with_the_verdict_that_they_sign(pango):
    reader = pypdf.PdfReader(io.BytesIO(pdf.render_pdf(check(*example("welds")[:2])._document)))
    (page,) = (text for page in reader.pages if "Approve" in (text := "".join(page.extract_text().split())))
    assert page.count("Approve") == 3 and "whoseverdictisrejected" in page


def test_a_page_cannot_fetch_a_file(pango, tmp_path):
    (tmp_path / "photo.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    with pytest.raises(InputError, match="fetches nothing"):
        pdf.pdf_of(f'<img src="{(tmp_path / "photo.svg").as_uri()}">', [], tmp_path)


def test_a_character_that_no_font_has_gives_a_warning(pango):
    with pytest.warns(pdf.MissingFontWarning, match=r"U\+10FFF0"):
        reader = pypdf.PdfReader(io.BytesIO(pdf.pdf_of("<p>\U0010fff0</p>", [("a.json", "A", b"{}")])))
    assert reader.xmp_metadata is None and dict(reader.attachments) == {"a.json": [b"{}"]}


@pytest.mark.parametrize(("mode", "name"), [("RGBA", "logo.png"), ("CMYK", "logo.jpg")])
def test_a_raster_logo_keeps_to_the_rules_of_pdf_a(pango, tmp_path, mode, name):
    Image.new(mode, (8, 8), (200, 30, 30, 100)).save(tmp_path / name)
    page = pypdf.PdfReader(io.BytesIO(pdf.render_pdf(scene("conflict"), templates=tmp_path))).pages[0]
    (image,) = (each.indirect_reference.get_object() for each in page.images)
    assert image["/ColorSpace"] == "/DeviceRGB" and ("/SMask" in image) == (mode == "RGBA")
    assert not any(each["/Interpolate"].value for each in (image, image.get("/SMask", image).get_object()))


@pytest.mark.parametrize(
    ("system", "release", "line"),
    [
        ("Darwin", {}, "brew install"),
        ("Linux", {"ID": "ubuntu", "ID_LIKE": "debian"}, "apt-get"),
        ("Linux", {}, "conda"),
    ],
)
def test_without_pango_the_error_has_the_install_line(monkeypatch, capsys, system, release, line):
    real_import = builtins.__import__

    def without_pango(name, *arguments, **keywords):
        if name == "weasyprint":
            print("WeasyPrint could not import some external libraries.")
            raise OSError("cannot load library 'libpango-1.0-0'")
        return real_import(name, *arguments, **keywords)

    monkeypatch.setattr(builtins, "__import__", without_pango)
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: release)
    with pytest.raises(InputError, match=line):
        pdf.pdf_of("", [])
    assert capsys.readouterr().out == ""
