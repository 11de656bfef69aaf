import pytest

from inkset.conversation.attachments import prepared
from inkset.conversation.errors import InksetError

SAVED_AS = {
    "utf-8": ["", "x = 1 ± 2°C", "José,Rila 👨\u200d🎨 ✅", "\x1b[31mred\x1b[0m", "a +AGE- ~{x~}"],
    "utf-8-sig": ["é"],
    "utf-16": ["é"],
    "utf-16-le": ["hello there"],
    "utf-16-be": ["hello café"],
    "utf-32": ["é"],
    "cp1252": [
        *("café", "1,5 €", "It’s “fine”…", "Müller;Köln"),
        *("Não há ações", "Smörgåsbord på en ö", "très déçu à l'hôtel", "¿Qué tal, niño?"),
        "name,city\nJosé,São Paulo\nMüller,Köln\nSøren,Århus\n",
    ],
    "cp1250": ["Příliš žluťoučký kůň úpěl ďábelské ódy.", "Zażółć gęślą jaźń, proszę pana."],
    "cp1251": ["Привет, как дела? Это простой текст на русском языке."],
    "koi8-r": ["Привет, как дела? Это простой текст на русском языке."],
    "cp1253": ["Καλημέρα, αυτό είναι ένα απλό κείμενο στα ελληνικά."],
    "cp1254": ["Günaydın, bugün hava çok güzel. Işık ve yağmur başladı."],
    "shift_jis": ["これは日本語のテキストです。今日は天気がいいですね。"],
    "iso2022_jp": ["これは日本語のテキストです。"],
    "gbk": ["这是一个简单的中文文本，今天天气很好。"],
    "euc_kr": ["이것은 간단한 한국어 텍스트입니다. 오늘 날씨가 좋네요."],
}


@pytest.mark.parametrize(
    ("encoding", "text"), [(name, text) for name, texts in SAVED_AS.items() for text in texts]
)
def test_even_a_short_file_is_read_as_the_text_that_was_saved(encoding, text):
    assert prepared("a.txt", text.encode(encoding), images=False).data.decode() == text


@pytest.mark.parametrize("data", [b"a\0b", b"\0" * 64, b"PK\3\4\0\0\0\0" + bytes(range(256))])
def test_what_is_not_text_is_refused_by_name(data):
    with pytest.raises(InksetError, match=r"a\.bin can't be attached"):
        prepared("a.bin", data, images=True)


def test_an_accent_at_the_end_of_a_long_file_is_seen():
    text = "a,b\n" * 90_000 + "Müller,3"
    assert prepared("a.csv", text.encode("cp1252"), images=False).data.decode() == text


@pytest.mark.parametrize(
    "text", ["Price: £5", "21°C, 5 µm", "heat (°C),size (µm)\n" + "1,2\n" * 99]
)
def test_a_file_that_could_be_in_several_code_pages_is_refused_and_not_misread(text):
    with pytest.raises(InksetError, match=r"a\.csv is not UTF-8.*Save it as UTF-8"):
        prepared("a.csv", text.encode("cp1252"), images=False)
