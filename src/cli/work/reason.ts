import { GodmodeError } from "../../system/errors.ts";
import { masked } from "../../workspace/credentials.ts";
import { freeText } from "../asking.ts";

/** Masked, because it ends up in packs and in receipts. */
export async function requireReason(typed: string | undefined, example: string): Promise<string> {
  const reason = await masked(await freeText(typed, "the reason"));
  if (!reason) throw new GodmodeError("usage.missing_reason", "A reason is needed.", `Say why: ${example}`);
  return reason;
}
