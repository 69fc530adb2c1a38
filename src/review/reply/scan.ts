import { jsonTokens } from "./json.ts";
import {
  attributeFields,
  CDATA_CLOSE,
  CDATA_OPEN,
  elementField,
  type Field,
  fieldNamed,
  groupNamed,
  type Token,
} from "./tokens.ts";

/** An attribute's value may hold a `>`. */
const QUOTED = String.raw`=(?:"[^"<]{0,500}"|'[^'<]{0,500}')(?=[\s/>])`;
const ATTRIBUTES = String.raw`[\s/](?:${QUOTED}|(?!${QUOTED})[^<>]){0,1000}`;
const TAG = String.raw`<(?<slash>/?)(?<tag>[a-z][\w-]{0,30})(?<attributes>${ATTRIBUTES})?(?:>|(?=<)|(?![^]))`;
const FENCE = String.raw`(?<=^[ \t]{0,12})(?<fence>\`\`\`|~~~)[\`~]{0,9}(?<language>[\w+#-]{0,20})[ \t]{0,9}$`;
const MARK = String.raw`${TAG}|${FENCE}|<!--|<!\[CDATA\[|\{(?=\s{0,200}")`;
const ATTRIBUTE = /([\w-]{1,30})\s*=\s*(?:"([^"]*)"(?![^\s/])|["“”]([^"“”]*)["“”]|'([^']*)'|([^\s"'/]+))/g;
const THINKING = /^(?:think|thinking|thoughts?|scratchpad)$/i;
const REPLY_LANGUAGE = /^(?:|xml|html|jsonc?|json5|text|txt|plaintext|markdown|md)$/i;
const STARTS_REPLY = /^\s*(?:<\??(?:xml|findings?|verdict|review|score|issue|read-check|!--)|[{[])/i;
/** Fields that mean something without a `<finding>` or `<verdict>` round them. */
const STANDALONE: Field[] = ["score", "strength", "readCheck", "reasoning", "quote", "claim"];

/**
 * Finds the tags of the reply format in any text, in one pass. Every other `<` is text.
 * An XML parser will not do: a bare `a < b` makes it drop the findings that follow.
 */
export function scanReply(reply: string): Token[] {
  return new Scanner(reply).scan();
}

class Scanner {
  private tokens: Token[] = [];
  private position = 0;
  private textStart = 0;
  private inAnswer = false;
  private inReplyFence = false;
  private isAmbiguous = false;
  private readonly found = new Map<string, number>();

  constructor(private readonly reply: string) {}

  scan(): Token[] {
    const marks = new RegExp(MARK, "gim");
    for (let mark = marks.exec(this.reply); mark; mark = marks.exec(this.reply)) {
      this.position = marks.lastIndex;
      const { slash, tag, attributes = "", fence, language = "" } = mark.groups ?? {};
      if (tag) this.tag(mark.index, tag, slash === "/", attributes);
      else if (fence) this.fence(mark.index, fence, language);
      else if (mark[0] === "{") this.json(mark.index);
      else if (mark[0] === "<!--") this.skip(mark.index, "-->");
      else this.skip(mark.index, CDATA_CLOSE);
      marks.lastIndex = this.position;
    }
    this.emit(this.reply.length, this.reply.length, []);
    return this.tokens;
  }

  /** The next `needle`, or the end. Answers are remembered, so that many openers with no closer cost one search. */
  private find(needle: string, from: number): number {
    const known = this.found.get(needle) ?? -1;
    if (known >= from) return known;
    const index = this.reply.indexOf(needle, from);
    this.found.set(needle, index < 0 ? this.reply.length : index);
    return index < 0 ? this.reply.length : index;
  }

  private emit(start: number, end: number, tokens: Token[]): void {
    if (start > this.textStart) this.tokens.push({ kind: "text", text: this.reply.slice(this.textStart, start) });
    for (const token of tokens) this.tokens.push(token);
    this.isAmbiguous ||= tokens.some(({ kind }) => kind === "ambiguous");
    this.position = this.textStart = Math.min(end, this.reply.length);
  }

  private skip(start: number, closer: string): void {
    const end = this.find(closer, this.position);
    const flaws: Token[] = end === this.reply.length ? [{ kind: "unclosed" }] : [];
    if (closer === "-->" && this.find("<!--", this.position) < end) flaws.push({ kind: "ambiguous" });
    this.emit(start, end + closer.length, flaws);
  }

  private fence(start: number, fence: string, language: string): void {
    if (this.inReplyFence && !language) {
      this.inReplyFence = false;
      this.emit(start, this.position, []);
      return;
    }
    const end = this.find(fence, this.position);
    const body = this.reply.slice(this.position + 1, Math.min(end, this.position + 200));
    const holdsReply = STARTS_REPLY.test(body) || /^(?:xml|markdown|md)$/i.test(language);
    if (REPLY_LANGUAGE.test(language) && holdsReply) {
      this.inReplyFence = true;
      this.emit(start, this.position, []);
    } else if (!this.inAnswer && end < this.reply.length) {
      const text = this.reply.slice(this.position + 1, end).trimEnd();
      const hidesFinding = /<finding\s+(?:severity|category)/i.test(text) && /^\s{0,9}<\/findings>/im.test(text);
      this.inReplyFence = hidesFinding;
      if (hidesFinding) this.emit(start, this.position, [{ kind: "ambiguous" }]);
      else this.emit(start, end + fence.length, [{ kind: "code", text }]);
    } else if (!this.inAnswer && body.trim() && !body.trimStart().startsWith("## DONE")) {
      this.emit(start, this.position, [{ kind: "unclosed" }]);
    }
  }

  private json(start: number): void {
    if (this.inAnswer) return;
    const { tokens, end } = jsonTokens(this.reply, start);
    const startsLine = /(?:^|\n)[ \t[]*$/.test(this.reply.slice(Math.max(0, start - 40), start));
    const isAnswer = tokens.length > 0 && (startsLine || this.reply.slice(start, end).includes('"findings"'));
    if (isAnswer && !this.isQuoted(start)) this.emit(start, end, tokens);
    else this.position = end;
  }

  private isQuoted(start: number): boolean {
    const before = this.reply.slice(Math.max(0, start - 200), start);
    const line = before.slice(before.lastIndexOf("\n") + 1);
    return /["'`=(]$|^[ \t]*(?:[>+]|\/\/|\d+[:|\t])/.test(line) || /^[^`]*`[^`]*$/.test(line) || /= $/.test(line);
  }

  private tag(start: number, tag: string, closing: boolean, attributeText: string): void {
    const group = groupNamed(tag);
    const field = fieldNamed(tag);
    if (!group && !field && !THINKING.test(tag)) return;
    if (this.inAnswer ? this.reply[start - 1] === "`" && !closing : this.isQuoted(start)) {
      this.skipMention(start);
      return;
    }
    const selfClosing = attributeText.endsWith("/");
    const attributes = attributeFields(
      Array.from(attributeText.matchAll(ATTRIBUTE), (match) => [
        match[1] ?? "",
        match[2] ?? match[3] ?? match[4] ?? match[5] ?? "",
      ]),
    );
    if (group) {
      const open: Token[] = closing ? [] : [{ kind: "open", name: group }, ...attributes];
      this.emit(start, this.position, closing || selfClosing ? [...open, { kind: "close", name: group }] : open);
      if (!closing && !selfClosing) this.inAnswer = true;
      else if (group === "findings") this.inAnswer = false;
    } else if (!field) {
      this.thinking(start, tag, closing);
    } else if (closing) {
      // A second closer means that the quote went on past the first, over whatever was read since.
      this.emit(start, this.position, field === "quote" ? [{ kind: "ambiguous" }] : []);
    } else if (selfClosing) {
      this.emit(start, this.position, [...attributes, elementField(field, tag, "")]);
    } else if (this.inAnswer || STANDALONE.includes(field)) {
      const { end, tokens } = this.field(field, tag);
      this.emit(start, end, [...attributes, ...tokens]);
    }
  }

  /** Passes over tags that are talked about, to the end of their code span or line. */
  private skipMention(start: number): void {
    const end = Math.min(this.find("`", start), this.find("\n", start));
    const hidesFinding = /<finding\s.{0,200}<claim>/i.test(this.reply.slice(start, end));
    if (hidesFinding) this.emit(start, end, [{ kind: "ambiguous" }]);
    this.position = Math.max(this.position, end);
  }

  private thinking(start: number, tag: string, closing: boolean): void {
    if (!closing) {
      this.skip(start, `</${tag}>`);
      return;
    }
    // Some servers put the opener in the prompt, so all that came before was thinking.
    if (this.isAmbiguous) return;
    this.tokens = [];
    this.textStart = this.position;
    this.inAnswer = this.inReplyFence = false;
  }

  /** Reads a field's content, in which tags are only text. */
  private field(name: Field, tag: string): { end: number; tokens: Token[] } {
    const { reply, position: start } = this;
    const closer = `</${tag}>`;
    const upTo = (stop: number, end: number, ...flaws: Token[]): { end: number; tokens: Token[] } => ({
      end,
      tokens: [elementField(name, tag, reply.slice(start, stop)), ...flaws],
    });

    let from = start;
    const nextTag = (): number => Math.min(this.find(closer, from), this.find(`<${tag}>`, from));
    for (let open = this.find(CDATA_OPEN, from); open < nextTag(); open = this.find(CDATA_OPEN, from)) {
      const terminator = this.find(CDATA_CLOSE, open);
      const close = this.find(closer, open);
      const reopened = close < terminator && this.reopens(close, terminator);
      if (reopened) return upTo(close, close + closer.length, { kind: "ambiguous" });
      if (terminator === reply.length) return { end: terminator, tokens: [{ kind: "unclosed" }] };
      from = terminator + CDATA_CLOSE.length;
    }

    const close = this.find(closer, from);
    const closed = close < this.find(`<${tag}>`, from);
    const swallowsFinding = closed && /<\/finding>\s*<finding[\s>]/i.test(reply.slice(from, close));
    if (closed && !swallowsFinding) return upTo(close, close + closer.length);

    const cutInQuote = name === "quote" && from === start && this.find("</evidence>", from) === reply.length;
    const stop = cutInQuote && !closed ? reply.length : this.nextKnownTag(from);
    if (stop === reply.length && name !== "reasoning") return { end: stop, tokens: [{ kind: "unclosed" }] };
    const delimited = from > start && reply.slice(from, stop).trim() === "";
    return upTo(stop, stop, { kind: name === "quote" && !delimited ? "ambiguous" : "unclosed" });
  }

  /** Whether a CDATA section lacks its terminator, and has run on to the end or into the next section. */
  private reopens(close: number, terminator: number): boolean {
    return terminator === this.reply.length || this.reply.slice(close, terminator).includes(CDATA_OPEN);
  }

  private nextKnownTag(from: number): number {
    const tags = new RegExp(`(?<!\`)${TAG}|^## DONE`, "gim");
    tags.lastIndex = from;
    for (let match = tags.exec(this.reply); match; match = tags.exec(this.reply)) {
      const tag = match.groups?.tag;
      if (!tag || groupNamed(tag) || fieldNamed(tag)) return match.index;
    }
    return this.reply.length;
  }
}
