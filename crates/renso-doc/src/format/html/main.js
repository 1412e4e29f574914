// Event handlers. Only the sentences in the viewport are drawn, so a page may hold a whole book.
const visibleSentences = new Set();

function showContext(sentence) {
  showSalience(sentence);
  showEntities(sentence.parentNode);
}

const observer = new IntersectionObserver(entries => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) visibleSentences.add(target), drawLinks(target);
    else visibleSentences.delete(target), target.querySelector("svg")?.remove();
  }
  const getBottom = sentence => sentence.getBoundingClientRect().bottom;
  const headerHeight = document.querySelector("header").offsetHeight, current = selection.matches[selection.index]?.node;
  const [topmost] = [...visibleSentences].filter(sentence => getBottom(sentence) > headerHeight).sort((a, b) => getBottom(a) - getBottom(b));
  if (topmost) showContext(visibleSentences.has(current) ? current : topmost);
});
sentences.forEach(sentence => observer.observe(sentence));
showReferents();

addEventListener("resize", () => visibleSentences.forEach(drawLinks));
getElement("filters").addEventListener("input", () => {
  getElement("threshold").value = getElement("min-probability").valueAsNumber.toFixed(2);
  visibleSentences.forEach(drawLinks);
  showReferents();
  // The matches of a search or a referent depend on the filters.
  if (selection.key === "search") runSearch();
  else if (selection.key?.startsWith("referent")) clearSelection();
});
getElement("search").addEventListener("input", event => event.isComposing || runSearch());
getElement("search").addEventListener("compositionend", runSearch);
getElement("search").addEventListener("keydown", event => {
  if (event.key === "Enter" && !event.isComposing) moveSelection(event.shiftKey ? -1 : 1);
});
getElement("previous").addEventListener("click", () => moveSelection(-1));
getElement("next").addEventListener("click", () => moveSelection(1));
getElement("clear").addEventListener("click", clearSelection);
getElement("export").addEventListener("click", exportCorrections);
addEventListener("keydown", event => event.key === "Escape" && setPendingSlot(null));
addEventListener("beforeunload", event => { if (corrections.hasUnexportedMarks) event.preventDefault(); });
document.querySelector("main").addEventListener("click", ({ target }) => {
  const sentence = target.closest("p");
  if (!sentence) return;
  const word = target.matches("path") ? getWord(sentence, Number(target.dataset.anaphor)) : target.closest("span");
  if (word && !pickAntecedent(word)) {
    const anaphor = sentence.parentNode.words.indexOf(word);
    showExplanation(sentence, anaphor);
    showSlotEditor(sentence, anaphor);
  }
  showContext(sentence);
});
