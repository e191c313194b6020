# The corpora that phoasr knows by name. `Corpus` in corpora.py describes the keys.
vsv-1100:
  title: VSV-1100
  aliases: [vietspeech, NhutP/VSV-1100]
  repo: NhutP/VietSpeech
  access: gated
  hours: 1144.53
  license: apache-2.0
  credit: VSV-1100 (VietSpeech), by NhutP

vivoice:
  title: viVoice
  repo: capleaf/viVoice
  access: gated, by request
  hours: 1016.97
  license: cc-by-nc-sa-4.0
  credit: viVoice, by Capleaf
  text_origin: model

bud500:
  title: Bud500
  repo: linhtran92/viet_bud500
  access: gated
  hours: 461.90
  # Its README says Apache-2.0 and its metadata this, the stricter.
  license: cc-by-nc-sa-4.0
  credit: Bud500, by VietAI

vlsp2020:
  title: VLSP2020
  aliases: [vlsp, vlsp2020_train_set_02]
  # The public part only. This mirror has deleted the original's <unk> marks.
  repo: doof-ferb/vlsp2020_vinai_100h
  hours: 100
  license: other
  credit: VLSP 2020 ASR training set, by VinBigData and the VLSP association

vietnam-celeb:
  title: Vietnam-Celeb
  repo: doof-ferb/Vietnam-Celeb
  hours: 187.37
  license: other
  credit: Vietnam-Celeb, by Pham et al. (Interspeech 2023)
  marker: vietnam-celeb-t.txt
  columns: {speaker: original_file_path}
  speaker_pattern: 'id\d+'

vimd:
  title: ViMD
  repo: nguyendv02/ViMD_Dataset
  hours: 102.56
  license: cc-by-nc-nd-4.0
  credit: ViMD, by Nguyen Van Dinh et al. (EMNLP 2024)
  labels: {gender: {0: female, 1: male}}

lsvsc:
  title: LSVSC
  aliases: [LSVSC_100]
  repo: doof-ferb/LSVSC
  hours: 100.66
  license: cc-by-4.0
  credit: LSVSC, by Tran et al. (Electronics, 2024)
  marker: helck_finale.json
  labels: {dialect: {minority ethnic group dialect: null}}
  marks: '\\|(?<!\d)-|-(?!\d)'

fosd:
  title: FOSD
  aliases: [fpt]
  repo: doof-ferb/fpt_fosd
  hours: 30.18
  license: cc-by-4.0
  credit: FPT Open Speech Dataset, copyright 2018 FPT Corporation, under the FPT Public License
  signature: 'FPTOpenSpeechData_.*'
  marks: '-N\b'

vietmed:
  title: VietMed
  aliases: [vietmed-l]
  repo: leduckhai/VietMed
  hours: 15.93
  # Its card says MIT and its paper this.
  license: cc-by-4.0
  credit: VietMed, by Khai Le-Duc (LREC-COLING 2024)
  marker: labeled_medical_data_*_transcript.txt
  shards: {data/train-*: train, data/cv-*: train, data/dev-*: validation, data/test-*: test}
  columns: {region: accent, recording: audio_name}

vivos:
  title: VIVOS
  repo: AILAB-VNUHCM/vivos
  hours: 15.66
  license: cc-by-nc-sa-4.0
  credit: VIVOS, by AILAB, VNUHCM University of Science
  signature: 'VIVOS(SPK|DEV)\d+_.*'
  archive: data/vivos.tar.gz
  upper_case: true

common-voice:
  title: Common Voice
  # Mozilla has left the Hub; this is a mirror of release 17.
  repo: fixie-ai/common_voice_17_0
  url: https://commonvoice.mozilla.org
  hours: 4.79
  language: null
  license: cc0-1.0
  credit: Common Voice, by Mozilla and its volunteers
  signature: 'common_voice_[\w-]+_\d+\.\w+'
  shards: {"{language}/train/*": train, "{language}/validation/*": validation, "{language}/test/*": test}

fleurs:
  title: FLEURS
  aliases: [fleurs-vi]
  repo: google/fleurs
  hours: 13
  language: null
  license: cc-by-4.0
  credit: FLEURS, by Conneau et al. (Google)
  shards:
    "parquet-data/{language}_*/train-*": train
    "parquet-data/{language}_*/validation-*": validation
    "parquet-data/{language}_*/test-*": test
  # Its `id` names the sentence, which several people read.
  columns: {text: raw_transcription, id: null}
  labels: {gender: {0: male, 1: female, 2: other}}

gigaspeech2:
  title: GigaSpeech 2
  repo: speechcolab/gigaspeech2
  access: gated, own terms
  hours: 6060
  language: null
  license: other
  credit: GigaSpeech 2, by Yang et al. (SpeechColab)
  marker: train_refined.tsv
  upper_case: true

librispeech:
  title: LibriSpeech
  url: https://www.openslr.org/12
  access: local copy
  hours: 982
  language: en
  license: cc-by-4.0
  credit: LibriSpeech, by Panayotov et al. and the readers of LibriVox
  signature: '\d{2,4}-\d{1,6}-\d{4}\.flac'
  upper_case: true

ljspeech:
  title: LJSpeech
  url: https://keithito.com/LJ-Speech-Dataset
  access: local copy
  hours: 24
  language: en
  license: public-domain
  credit: The LJ Speech Dataset, by Keith Ito and Linda Johnson
  signature: 'LJ0\d\d-\d{4}\.\w+'
  speaker: LJ
  gender: female
