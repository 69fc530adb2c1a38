/** Filters the runs, and shows them a few at a time. */
function browse(list: HTMLElement, filter: HTMLInputElement, more: HTMLElement, matches: HTMLElement): void {
  const step = Number(list.dataset.step);
  const runs = [...list.querySelectorAll("details")].map((run) => ({ run, text: run.textContent.toLowerCase() }));
  let limit = step;

  function show(): HTMLElement[] {
    const words = filter.value.toLowerCase().split(/\s+/);
    const matching = runs.filter(({ text }) => words.every((word) => text.includes(word))).map(({ run }) => run);
    const shown = new Set(matching.slice(0, limit));
    for (const { run } of runs) run.hidden = !shown.has(run);
    more.hidden = shown.size === matching.length;
    matches.textContent = shown.size > 0 ? `Showing ${shown.size} of ${matching.length}` : "No run matches";
    return matching;
  }

  filter.addEventListener("input", () => {
    limit = step;
    show();
  });
  more.addEventListener("click", () => {
    limit += step;
    show()[limit - step]?.querySelector("summary")?.focus();
  });
  show();
}

const [list, filter, more, matches] = ["run-list", "filter", "more", "matches"].map((id) =>
  document.getElementById(id),
);
if (list && filter instanceof HTMLInputElement && more && matches) browse(list, filter, more, matches);
