// A clip's card: playing it with its words lit, and deciding about it.

const player = el("audio", { id: "player" });
document.body.append(player);
let playing = null;
let cards = [];

class Card {
  constructor(clip) {
    this.clip = clip;
    this.original = clip.words.join(" ");
    this.words = clip.words.map((word, n) => this.word(word, n));
    this.play = el("button.play", { ariaLabel: "Play", disabled: !clip.audio, onclick: () => this.toggle() });
    this.editor = el("textarea", { ariaLabel: "Corrected text", hidden: true, rows: 2, oninput: () => this.correct() });
    this.keep = el("button.keep", { onclick: () => this.mark("keep") }, "Keep");
    this.drop = el("button.remove", { onclick: () => this.mark("drop") }, "Drop");
    this.groups = ["speaker", "recording"].filter((column) => clip[column]).map((column) => this.groupButton(column));
    const edit = el("button", { onclick: () => this.edit() }, "Correct the text");
    const transcript = this.words.length ? this.words.flatMap((word) => [word, " "]) : el("small", {}, "no text");
    this.element = el(
      "article.panel.clip",
      {},
      this.play,
      el(
        "div",
        {},
        el("p.words", {}, transcript),
        clip.hypothesis && el("small", {}, `Heard: ${clip.hypothesis}`),
        clip.rejected !== clip.kind && clip.rejected && el("small.lost", {}, clip.rejected),
        el("small", { title: clip.id }, this.details()),
        this.editor,
        // Without cleaned audio there is nothing that a build could keep.
        el("div.actions", {}, clip.cleaned && [this.keep, this.drop, edit], this.groups.map(({ button }) => button)),
      ),
    );
    this.refresh();
  }

  get decision() {
    return decided("clips", this.clip.source, this.clip.id);
  }

  word(word, n) {
    const element = el(this.clip.suspect.includes(n) ? "mark" : "span", {}, word);
    const span = this.clip.times[n];
    if (span && this.clip.audio) {
      element.classList.add("timed");
      element.title = `${span[0].toFixed(2)}–${span[1].toFixed(2)} s`;
      element.onclick = () => this.start(span[0]);
    }
    return element;
  }

  details() {
    const { source, id, duration, speaker, gender, region, score, audio } = this.clip;
    const voice = facts(speaker && `speaker ${shorten(speaker)}`, gender, region);
    const scored = score !== null && `verify score ${number(score, 2)}`;
    return facts(source, shorten(id), duration && time(duration), voice, scored, !audio && "no audio");
  }

  groupButton(column) {
    const [list, source, name] = [`${column}s`, this.clip.source, this.clip[column]];
    const removed = () => decided(list, source, name);
    const onclick = () => decide(list, removed(), !removed() && { source, name });
    return { removed, button: el("button.remove", { onclick, title: name }, `Remove the ${column}`) };
  }

  mark(decision) {
    const { source, id } = this.clip;
    const undo = this.decision && (this.decision.decision ?? "keep") === decision;
    decide("clips", this.decision, !undo && { source, id, decision });
  }

  edit() {
    this.editor.hidden = false;
    this.editor.focus();
  }

  correct() {
    const { source, id } = this.clip;
    const text = this.editor.value.trim().split(/\s+/).join(" ");
    decide("clips", this.decision, text && text !== this.original && { source, id, decision: "keep", text });
  }

  refresh() {
    const decision = this.decision && (this.decision.decision ?? "keep");
    this.keep.ariaPressed = decision === "keep";
    this.drop.ariaPressed = decision === "drop";
    for (const { button, removed } of this.groups) button.ariaPressed = Boolean(removed());
    this.element.dataset.decision = this.groups.some(({ removed }) => removed()) ? "drop" : (decision ?? "");
    if (document.activeElement !== this.editor) {
      this.editor.value = this.decision?.text ?? this.original;
      this.editor.hidden = !this.decision?.text;
    }
  }

  toggle() {
    if (playing === this && !player.paused) player.pause();
    else this.start(playing === this && !player.ended ? player.currentTime : 0);
  }

  start(seconds) {
    if (playing !== this) {
      playing?.light(null);
      playing = this;
      player.src = this.clip.audio;
    }
    player.currentTime = seconds;
    // Starting another clip before this one has loaded rejects the promise.
    player.play().catch(() => {});
  }

  // `seconds` is null once the clip has stopped.
  light(seconds) {
    this.play.ariaPressed = seconds !== null && !player.paused;
    this.play.style.setProperty("--played", `${(100 * seconds) / (player.duration || 1)}%`);
    this.clip.times.forEach(([start, end], n) => {
      this.words[n]?.classList.toggle("spoken", seconds !== null && start <= seconds && seconds < end);
    });
  }
}

// `timeupdate` fires about four times a second, which is too rarely for words.
function follow() {
  playing?.light(player.ended ? null : player.currentTime);
  if (!player.paused) requestAnimationFrame(follow);
}

function clipCards(clips) {
  player.pause();
  cards = clips.map((clip) => new Card(clip));
  return cards.map((card) => card.element);
}

player.onplay = follow;
document.addEventListener("decided", () => cards.forEach((card) => card.refresh()));
