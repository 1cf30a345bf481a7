const form = document.getElementById("filters");
const body = document.querySelector("tbody");
const rows = [...body.rows];

function update() {
  const { show, words, kind, order, shown } = form.elements;
  const wanted = words.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const text = `${row.textContent} ${row.dataset.files}`.toLowerCase();
    row.hidden = !(
      (!show.value || row.dataset.tags.split(" ").includes(show.value)) &&
      (!kind.value || row.dataset.kind === kind.value) &&
      wanted.every((word) => text.includes(word))
    );
  }
  body.append(...(order.value ? [...rows].sort((a, b) => b.dataset.age - a.dataset.age) : rows));
  shown.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
// A browser restores the controls on going back, after scripts have run.
window.addEventListener("pageshow", update);
