import type { Locale } from "../../vote/language/locale.ts";
import type { JuryListing } from "../../vote/result.ts";
import type { Style } from "../style.ts";
import { oneLine, prose, sections } from "../text.ts";
import { dotted, judgeTitle, ltr, short, weightText } from "./phrases.ts";

export function juryText({ kind, judges }: JuryListing, locale: Locale, style: Style): string {
  const { paint } = style;
  const { listing } = locale;
  const entries = judges.map((judge) => {
    const type = paint("cyan", ltr(short(judge.type), locale));
    const facts = dotted(weightText(judge, locale), listing[judge.tier], judge.custom && listing.custom);
    return [
      prose("", paint("bold", judgeTitle(judge)), style),
      prose("   ", oneLine(judge.focus), style),
      prose("   ", dotted(type, paint("dim", facts)), style),
    ].join("\n");
  });
  return sections(
    prose("", paint("bold", dotted(listing[kind], locale.judges(judges.length))), style),
    ...entries,
    prose("", paint("dim", listing.rule), style),
  );
}
