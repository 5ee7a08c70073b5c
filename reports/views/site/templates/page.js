// Typing narrows the tables of models, and unfolds those with a match.
document.querySelector(".find input")?.addEventListener("input", ({ target }) => {
  const plain = (name) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const wanted = plain(target.value);
  const tables = [...document.querySelectorAll("#models .rest")];
  for (const table of tables) {
    const rows = [...table.querySelectorAll("tr[data-names]")];
    for (const row of rows) row.hidden = !plain(row.dataset.names).includes(wanted);
    table.dataset.open ??= table.open;
    table.open = Boolean(wanted) || table.dataset.open === "true";
    table.hidden = rows.every((row) => row.hidden);
  }
  const none = tables.every((table) => table.hidden);
  document.querySelector(".none-found").textContent = none ? "No run tried a model of that name." : "";
});

// The matrix is one stop for Tab, and the arrow keys move within it.
const matrix = document.querySelector(".matrix");
const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

function keepStop(wanted) {
  const links = [...matrix.querySelectorAll("a.cell")];
  const stop = wanted ?? links.find((link) => link.offsetParent);
  for (const link of links) link.tabIndex = link === stop ? 0 : -1;
}

if (matrix) {
  keepStop();
  document.getElementById("only-faults").addEventListener("change", () => keepStop());
  matrix.addEventListener("focusin", ({ target }) => target.matches(".cell") && keepStop(target));
  matrix.addEventListener("keydown", (event) => {
    const step = STEPS[event.key];
    if (!step || event.altKey || event.metaKey || !event.target.matches(".cell")) return;
    event.preventDefault();
    const cell = event.target.parentElement;
    const rows = [...matrix.querySelectorAll("tr.op")].filter((row) => row.offsetParent);
    let [y, x] = [rows.indexOf(cell.parentElement), cell.cellIndex];
    const linkAt = (row, column) => row.cells[column]?.querySelector("a");
    if (step[0]) {
      // Up and down go to the nearest cell of the next row that has any, so that all are in reach.
      for (y += step[0]; rows[y]; y += step[0]) {
        for (let away = 0; away < rows[y].cells.length; away++) {
          const link = linkAt(rows[y], x - away) ?? linkAt(rows[y], x + away);
          if (link) return link.focus();
        }
      }
    } else {
      for (x += step[1]; rows[y].cells[x]; x += step[1]) {
        if (linkAt(rows[y], x)) return linkAt(rows[y], x).focus();
      }
    }
  });
}
