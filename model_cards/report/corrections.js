// The reader's decisions, in the form that `phoasr build --corrections` reads.

const LISTS = ["clips", "speakers", "recordings"];
const MOST_LISTED = 200;
const decisions = Object.fromEntries(LISTS.map((list) => [list, new Map()]));
let unsaved = false;

const keyOf = (source, name) => JSON.stringify([source ?? null, name]);
const entryKey = (entry) => keyOf(entry.source, entry.id ?? entry.name);

// An entry without a source holds for every source.
const decided = (list, source, name) => decisions[list].get(keyOf(source, name)) ?? decisions[list].get(keyOf(null, name));

// Puts `entry` in the place of `old`. Either may be missing.
function decide(list, old, entry) {
  if (old) decisions[list].delete(entryKey(old));
  if (entry) decisions[list].set(entryKey(entry), entry);
  unsaved = true;
  document.dispatchEvent(new Event("decided"));
}

function adopt(file) {
  for (const list of LISTS) for (const entry of file[list] ?? []) decisions[list].set(entryKey(entry), entry);
}

function describe(list, entry) {
  if (list !== "clips") return `Remove the ${list.slice(0, -1)} ${entry.name}`;
  if (entry.decision === "drop") return `Drop ${entry.id}`;
  return entry.text ? `Keep ${entry.id} as “${entry.text}”` : `Keep ${entry.id}`;
}

function showDecisions() {
  const entries = LISTS.flatMap((list) => [...decisions[list].values()].map((entry) => [list, entry]));
  const line = ([list, entry]) =>
    el("p", {}, el("button", { onclick: () => decide(list, entry) }, "Undo"), ` ${describe(list, entry)} `, el("small", {}, entry.source));
  fill(
    byId("decisions"),
    !data.corrections && el("p.lost", {}, "The corrections in force are too many for this page. Open their file below before you save."),
    entries.length > MOST_LISTED && el("p.hint", {}, `The last ${MOST_LISTED} of ${number(entries.length)}:`),
    entries.length ? entries.slice(-MOST_LISTED).map(line) : el("p.hint", {}, "None yet. Mark clips under Listen."),
  );
  byId("save").textContent = entries.length ? `Save ${count(entries.length, "correction")}` : "Save corrections";
  byId("save").disabled = !entries.length && !unsaved;
}

function save() {
  const file = Object.fromEntries(LISTS.map((list) => [list, [...decisions[list].values()]]));
  const href = URL.createObjectURL(new Blob([JSON.stringify(file, null, 2), "\n"], { type: "application/json" }));
  el("a", { href, download: "corrections.json" }).click();
  unsaved = false;
}

async function load(file) {
  try {
    const content = JSON.parse(await file.text());
    if (!LISTS.some((list) => Array.isArray(content[list]))) throw new TypeError();
    adopt(content);
    byId("load-error").textContent = "";
  } catch {
    byId("load-error").textContent = `${file.name} is not a corrections file.`;
  }
  document.dispatchEvent(new Event("decided"));
}

adopt(data.corrections ?? {});
showDecisions();
document.addEventListener("decided", showDecisions);
byId("save").onclick = save;
byId("load").onchange = ({ target }) => target.files.length && load(target.files[0]);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
