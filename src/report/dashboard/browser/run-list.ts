/** Filters the runs, and shows them a few at a time. */
function browse(list: HTMLElement): void {
  const element = <Kind extends HTMLElement>(id: string): Kind => document.getElementById(id) as Kind;
  const [filter, outcome] = [element<HTMLInputElement>("filter"), element<HTMLSelectElement>("outcome")];
  const [more, matches] = [element("more"), element("matches")];
  const step = Number(list.dataset.step);
  const runs = [...list.querySelectorAll("details")].map((run) => ({
    run,
    ended: run.querySelector(".pill")?.textContent,
    text: run.textContent.toLowerCase(),
  }));
  let limit = step;

  function show(): HTMLElement[] {
    const words = filter.value.toLowerCase().split(/\s+/);
    const matching = runs
      .filter(
        ({ ended, text }) => (!outcome.value || outcome.value === ended) && words.every((word) => text.includes(word)),
      )
      .map(({ run }) => run);
    const shown = new Set(matching.slice(0, limit));
    for (const { run } of runs) run.hidden = !shown.has(run);
    more.hidden = shown.size === matching.length;
    matches.textContent = shown.size > 0 ? `Showing ${shown.size} of ${matching.length}` : "No run matches";
    return matching;
  }

  for (const control of [filter, outcome]) {
    control.addEventListener("input", () => {
      limit = step;
      show();
    });
  }
  // After Back, the browser fills the controls in again, and sends no event for that.
  addEventListener("pageshow", () => setTimeout(show));
  more.addEventListener("click", () => {
    limit += step;
    show()[limit - step]?.querySelector("summary")?.focus();
  });
  show();
}

const list = document.getElementById("run-list");
if (list) browse(list);
