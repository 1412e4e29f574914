// The data that the documents carry in their attributes, and the link filters.
const getElement = id => document.getElementById(id);
const sections = [...document.querySelectorAll("section")];

function appendElement(parent, tag, attributes = {}, text = "") {
  const isSvg = tag === "svg" || parent instanceof SVGElement;
  const node = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// A referent is a base phrase index, an exophor, or null for an empty slot.
const isBasePhrase = referent => typeof referent === "number";
const getKind = relation => ({ "ノ": "bridging", "=": "coreference" })[relation] ?? "argument";
const getWord = (sentence, index) => sentence.parentNode.words[index];

function getMentionText(sentence, referent) {
  if (!isBasePhrase(referent)) return referent ?? "(nothing)";
  const word = getWord(sentence, referent);
  return word.dataset.name ?? word.textContent;
}

function parseSentence(sentence) {
  const [links, types, mentions] = JSON.parse(sentence.dataset.links);
  sentence.links = links.map(([anaphor, relation, referent, name, isImplicit, isInCompound, probability], index) =>
    ({ sentence, index, anaphor, relation, referent, name, isImplicit, isInCompound, probability, kind: getKind(relation) }));
  sentence.types = types.map(([anaphor, type]) => ({ anaphor, type }));
  sentence.mentions = mentions.map(([index, entityId, name]) => ({ sentence, index, entityId, name }));
  // Read before an svg adds its labels to the text content.
  sentence.sourceText = sentence.textContent;
}

function getDetails(sentence) {
  const [explanations, notes, salience, spans] = sentence.details ??= JSON.parse(sentence.dataset.details);
  return { explanations, notes, salience, spans };
}

// Returns a predicate on links for the current state of the controls.
function createLinkFilter() {
  const enabled = new Set([...document.querySelectorAll("#filters :checked")].map(input => input.id));
  const minProbability = getElement("min-probability").valueAsNumber;
  return link => enabled.has(link.kind) && link.probability >= minProbability
    && (link.isImplicit || link.kind === "coreference" || enabled.has("overt"))
    && (!link.isInCompound || enabled.has("compounds"))
    && (isBasePhrase(link.referent) || !link.name.startsWith("不特定") || enabled.has("unspecified"));
}

for (const section of sections) {
  section.words = [...section.querySelectorAll("span")];
  section.sentences = [...section.querySelectorAll("p")];
  section.sentences.forEach(parseSentence);
}
const sentences = sections.flatMap(section => section.sentences);
