// Marks the slots that the user is sure of, and exports them as the input of `renso train`.
const RELATIONS = ["ノ", "ガ", "ヲ", "ニ", "ガ２", "デ", "ト", "カラ", "="];
const EXOPHORS = ["著者", "読者", "不特定:人", "不特定:物"];
// `marks` maps a slot's key to { sentence, anaphor, relation, referent }. `pendingSlot` awaits a click on its antecedent.
const corrections = { marks: new Map(), pendingSlot: null, hasUnexportedMarks: false };

const getSlotKey = ({ sentence, anaphor, relation }) => `${sections.indexOf(sentence.parentNode)} ${anaphor} ${relation}`;
const getSource = section => section.source ??= JSON.parse(section.lastElementChild.dataset.source);

function updateMarks(slot, update) {
  update(corrections.marks, getSlotKey(slot));
  corrections.hasUnexportedMarks = corrections.marks.size > 0;
  const word = getWord(slot.sentence, slot.anaphor), hasMark = relation => corrections.marks.has(getSlotKey({ ...slot, relation }));
  word.classList.toggle("marked", RELATIONS.some(hasMark));
  showSlotEditor(slot.sentence, slot.anaphor, slot.relation);
  const list = getElement("marks");
  list.replaceChildren();
  for (const mark of [...corrections.marks.values()].reverse()) {
    const row = appendElement(list, "li");
    appendElement(row, "span", { class: getKind(mark.relation) }, formatSlot(mark));
    appendElement(row, "button", {}, "Remove").onclick = () => updateMarks(mark, (marks, key) => marks.delete(key));
  }
  getElement("mark-count").textContent = corrections.marks.size || "";
  getElement("export").disabled = !corrections.marks.size;
}

const markSlot = ({ sentence, anaphor, relation }, referent) =>
  updateMarks({ sentence, anaphor, relation }, (marks, key) => marks.set(key, { sentence, anaphor, relation, referent }));
const formatSlot = ({ sentence, anaphor, relation, referent }) =>
  `${getMentionText(sentence, anaphor)} ${relation} → ${getMentionText(sentence, referent)}`;

function setPendingSlot(slot) {
  corrections.pendingSlot = slot;
  document.body.classList.toggle("picking", slot !== null);
  getElement("pick-prompt").textContent = slot ? `Click the antecedent of ${getMentionText(slot.sentence, slot.anaphor)} ${slot.relation}. Esc cancels.` : "";
}

// Returns whether the click on `word` selected an antecedent.
function pickAntecedent(word) {
  const slot = corrections.pendingSlot, index = slot?.sentence.parentNode.words.indexOf(word) ?? -1;
  if (index < 0 || index === slot.anaphor) return false;
  markSlot(slot, index);
  return true;
}

function showSlotEditor(sentence, anaphor, selectedRelation) {
  const panel = getElement("slot-editor"), links = sentence.links.filter(link => link.anaphor === anaphor);
  setPendingSlot(null);
  panel.replaceChildren();
  for (const link of links.filter(createLinkFilter())) {
    const row = appendElement(panel, "p"), mark = corrections.marks.get(getSlotKey(link));
    appendElement(row, "span", { class: link.kind }, formatSlot(link));
    for (const [label, referent] of [["Correct", link.referent], ["Empty", null]]) {
      appendElement(row, "button", { "aria-pressed": mark?.referent === referent }, label).onclick = () => markSlot(link, referent);
    }
  }
  const row = appendElement(panel, "p");
  appendElement(row, "span", {}, getMentionText(sentence, anaphor));
  const relations = appendElement(row, "select", { "aria-label": "Relation" });
  RELATIONS.forEach(relation => appendElement(relations, "option", {}, relation));
  relations.value = selectedRelation ?? (links.find(createLinkFilter()) ?? links[0])?.relation ?? RELATIONS[0];
  relations.onchange = () => setPendingSlot(null);
  const getSlot = () => ({ sentence, anaphor, relation: relations.value });
  appendElement(row, "button", {}, "Pick a word").onclick = () => setPendingSlot(getSlot());
  const others = appendElement(row, "select", { "aria-label": "Other referent" });
  const referents = [null, ...EXOPHORS, ...getSource(sentence.parentNode).metadata?.topic ? ["topic"] : []];
  appendElement(others, "option", { hidden: "" }, "or…");
  referents.forEach(referent => appendElement(others, "option", {}, getMentionText(sentence, referent)));
  others.onchange = () => markSlot(getSlot(), referents[others.selectedIndex - 1]);
}

// Returns the span of a base phrase, as in JSON output.
function getSpan(section, index) {
  const word = section.words[index], sentence = word.parentNode;
  const [start, end] = getDetails(sentence).spans[[...sentence.querySelectorAll("span")].indexOf(word)];
  return { start, end, text: (section.chars ??= [...getSource(section).text]).slice(start, end).join("") };
}

function exportCorrections() {
  const marksBySection = Map.groupBy(corrections.marks.values(), mark => mark.sentence.parentNode);
  const lines = sections.filter(section => marksBySection.has(section)).map(section => {
    const links = marksBySection.get(section).sort((a, b) => a.anaphor - b.anaphor).map(({ anaphor, relation, referent }) => ({
      kind: getKind(relation),
      relation,
      anaphor: getSpan(section, anaphor),
      antecedent: isBasePhrase(referent) ? getSpan(section, referent) : null,
      exophor: isBasePhrase(referent) ? null : referent,
    }));
    return `${JSON.stringify({ ...getSource(section), links })}\n`;
  });
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  Object.assign(document.createElement("a"), { href, download: "corrections.jsonl" }).click();
  corrections.hasUnexportedMarks = false;
}
