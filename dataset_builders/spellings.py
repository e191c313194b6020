"""One spelling, across sources, for gender, age, region, province, split, language and licence."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from phoasr.core.licenses import license_id
from phoasr.core.progress import note
from phoasr.core.text import strip_accents

# The 63 provinces before the mergers of 2025, which is how the corpora are labelled.
PROVINCES = {
    "north": "Bắc Giang, Bắc Kạn, Bắc Ninh, Cao Bằng, Điện Biên, Hà Giang, Hà Nam, Hà Nội, Hải Dương, Hải Phòng, "
    "Hòa Bình, Hưng Yên, Lai Châu, Lạng Sơn, Lào Cai, Nam Định, Ninh Bình, Phú Thọ, Quảng Ninh, Sơn La, Thái Bình, "
    "Thái Nguyên, Tuyên Quang, Vĩnh Phúc, Yên Bái",
    "central": "Bình Định, Bình Thuận, Đà Nẵng, Đắk Lắk, Đắk Nông, Gia Lai, Hà Tĩnh, Khánh Hòa, Kon Tum, Lâm Đồng, "
    "Nghệ An, Ninh Thuận, Phú Yên, Quảng Bình, Quảng Nam, Quảng Ngãi, Quảng Trị, Thanh Hóa, Thừa Thiên Huế",
    "south": "An Giang, Bà Rịa - Vũng Tàu, Bạc Liêu, Bến Tre, Bình Dương, Bình Phước, Cà Mau, Cần Thơ, Đồng Nai, "
    "Đồng Tháp, Hậu Giang, Hồ Chí Minh, Kiên Giang, Long An, Sóc Trăng, Tây Ninh, Tiền Giang, Trà Vinh, Vĩnh Long",
}
REGION_OF = {province: region for region, provinces in PROVINCES.items() for province in provinces.split(", ")}
SPLIT_ORDER = {"train": 0, "validation": 1, "test": 2, None: 3}
DECADES = (
    "child",
    "teens",
    "twenties",
    "thirties",
    "forties",
    "fifties",
    "sixties",
    "seventies",
    "eighties",
    "nineties",
)


def squash(name: str) -> str:
    """Letters and digits alone, in lower case and without accents: `Tên file` and `ten_file` become the same."""
    return re.sub(r"[\W_]+", "", strip_accents(unicodedata.normalize("NFKC", name)).lower())


def by_alias(aliases: dict[str, str]) -> dict[str, str]:
    """Turn names with their space-separated aliases into a look-up from any of them, squashed, to the name."""
    return {squash(alias): name for name, others in aliases.items() for alias in (name, *others.split())}


_GENDERS = by_alias(
    {
        "female": "f woman female_feminine nữ",
        "male": "m man male_masculine nam",
        "other": "non-binary intersex transgender khác",
    }
)
_AGES = by_alias(
    dict.fromkeys(DECADES, "")
    | {"child": "children", "forties": "fourties", "young": "", "middle-aged": "middle_age", "old": "very_old"}
)
_REGIONS = by_alias(
    {
        "north": "northern bắc",
        "central": "centre center trung highland_central central_highland central_highlands tây_nguyên",
        "south": "southern nam south_east south_west tây",
    }
)
_PROVINCES = by_alias(
    dict.fromkeys(REGION_OF, "")
    | {"Hồ Chí Minh": "HCM HCMC Sài_Gòn", "Thừa Thiên Huế": "Huế", "Bắc Kạn": "Bắc_Cạn", "Đắk Lắk": "Đắc_Lắc"}
)
_SPLITS = by_alias(
    {
        "train": "training huấn_luyện",
        "validation": "valid val dev devel development",
        "test": "testing eval evaluation holdout held_out kiểm_tra",
    }
)
_LANGUAGES = by_alias({"vi": "vie vn Vietnamese tiếng_Việt", "en": "eng English tiếng_Anh"})


def gender(value: str) -> str | None:
    """`female`, `male` or `other`. Numbers are unknown, since corpora use 0 for either."""
    return _GENDERS.get(squash(value))


def age(value: str) -> str | None:
    """A decade such as `twenties`, or `young`, `middle-aged` or `old` where the source is no more exact."""
    if years := re.fullmatch(r"(\d{1,2})(\.\d+|s| tuổi)?", value):
        return DECADES[int(years[1]) // 10]
    return _AGES.get(squash(value), value)


def region(value: str) -> str:
    """`north`, `central` or `south`. A region of another country stays as it is."""
    return _REGIONS.get(re.sub(r"^(giong)?(mien)?|(dialect|accent|bo)$", "", squash(value)), value)


def province(value: str) -> str:
    return _PROVINCES.get(re.sub(r"^(tinh|thanhpho|tp)|(province|city)$", "", squash(value)), value)


def split(value: str) -> str | None:
    """The one split that a label or a file's name speaks of: `dev`, `cuts_train_01` and `test-clean` each do."""
    found = {_SPLITS.get(word) for word in (squash(value), *re.findall("[a-z]+", value.lower()))} - {None}
    return found.pop() if len(found) == 1 else None


@lru_cache(4096)
def folder_split(path: str) -> str | None:
    """The split that a path's folders are named after. `train-clean-100` is, and `test_of_a_microphone` is not."""
    names = (re.sub(r"([-_.](clean|other|set|data|audio)|[-_.]?\d)+$", "", name) for name in path.lower().split("/"))
    return next(filter(None, reversed([_SPLITS.get(squash(name)) for name in names])), None)


def file_split(path: str) -> str | None:
    """The split of a manifest or a shard, by its name or else by its folders'."""
    folder, _, file = path.rpartition("/")
    return split(file) or folder_split(folder)


def language(value: str) -> str | None:
    code = re.split("[-_]", value.lower())[0]
    return _LANGUAGES.get(squash(value)) or _LANGUAGES.get(code) or (code if len(code) in (2, 3) else None)


def _split_label(value: str) -> str | None:
    """The cache below makes this say it once for each label."""
    if (known := split(value)) is None and value.isalpha():
        note(f"The split {value!r} is not train, validation or test, so its rows are in no split yet.")
    return known


SPELLINGS: dict[str, Callable[[str], str | None]] = {
    column: lru_cache(4096)(spell)
    for column, spell in {
        "gender": gender,
        "age": age,
        "region": region,
        "province": province,
        "split": _split_label,
        "language": language,
        "license": license_id,
    }.items()
}
