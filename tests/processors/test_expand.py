import pickle

import pytest
from pydantic import ValidationError

from phoasr.core.rows import new_row
from phoasr.processors.expand import Expand


def expand(text, language="vi", **settings):
    return Expand(**settings).run([new_row(text=text, language=language)])[0]


def test_every_written_word_has_its_readings():
    row = expand("Giá 25.000 đồng. <sc> Vâng")
    assert row["spoken_text"] == "Giá hai mươi lăm nghìn đồng. <sc> Vâng"
    assert [ways[0] for ways in row["readings"]] == ["Giá", "hai mươi lăm nghìn", "đồng.", "", "Vâng"]
    assert "hai lăm ngàn" in row["readings"][1]


def test_digits_in_the_text_keep_what_the_source_said():
    row = expand("Hai mươi lăm ngàn cho một người.")
    assert row["text"] == "25.000 cho một người."
    assert row["spoken_text"] == "Hai mươi lăm ngàn cho một người."
    assert row["readings"] == [["Hai mươi lăm ngàn"], ["cho"], ["một"], ["người."]]


def test_a_source_can_keep_its_style():
    assert expand("hai mươi lăm ngàn", digits=False)["text"] == "hai mươi lăm ngàn"


def test_transliterate():
    assert expand("trên Facebook", transliterate=True)["spoken_text"] == "trên phây búc"
    assert expand("trên Facebook")["readings"][1] == ["Facebook", "phây búc"]


def test_a_batch_with_other_languages_and_no_text():
    columns = Expand()({"text": ["in 1984", None], "language": ["en", "vi"]})
    assert columns["spoken_text"] == ["in nineteen eighty-four", None]


def test_a_file_of_readings_is_part_of_the_step(tmp_path):
    file = tmp_path / "readings.tsv"
    file.write_text("KX\tkhu xanh", encoding="utf-8")
    before = pickle.dumps(Expand(readings=file))
    assert expand("ở KX", readings=file)["spoken_text"] == "ở khu xanh"
    file.write_text("KX\tkho xăng dầu", encoding="utf-8")
    assert expand("ở KX", readings=file)["spoken_text"] == "ở kho xăng dầu"
    assert pickle.dumps(Expand(readings=file)) != before
    with pytest.raises(ValidationError, match=r"missing\.tsv"):
        Expand(readings=tmp_path / "missing.tsv")


@pytest.fixture(scope="module")
def rewriter(tmp_path_factory):
    """A tiny BART that has learnt two sentences by heart."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import BartConfig, BartForConditionalGeneration, PreTrainedTokenizerFast

    written, spoken = ["giá 25.000 đồng", "có 3 con"], ["giá hai lăm ngàn đồng", "có con"]
    words = dict.fromkeys(["<s>", "<pad>", "</s>", "<unk>", *" ".join(written + spoken).split()])
    backend = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    backend.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 2)])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="<pad>", eos_token="</s>")
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    torch.manual_seed(0)
    config = BartConfig(vocab_size=len(words), d_model=32, max_position_embeddings=32, dropout=0, **sizes)
    model = BartForConditionalGeneration(config)
    batch = tokenizer(written, text_target=spoken, padding=True, return_tensors="pt", return_token_type_ids=False)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-2)
    for _ in range(80):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    folder = tmp_path_factory.mktemp("rewriter")
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def test_a_model_reads_the_numbers_and_the_rules_stand_in(rewriter):
    texts = ["giá 25.000 đồng", "có 3 con", "có 3 con " * 20]
    rows = Expand(model=rewriter).run([new_row(text=text, language="vi") for text in texts])
    assert rows[0]["spoken_text"] == "giá hai lăm ngàn đồng"
    assert rows[0]["readings"][1][:2] == ["hai lăm ngàn", "hai mươi lăm nghìn"]
    assert rows[1]["spoken_text"] == "có ba con"
    assert rows[2]["spoken_text"] == ("có ba con " * 20).strip()
