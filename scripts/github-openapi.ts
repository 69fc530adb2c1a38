// Writes the part of GitHub's OpenAPI description that the tests' GitHub checks requests against.
// The whole package unpacks to 400 MB, so it is no dependency.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const PACKAGE = "@octokit/openapi@24.0.0";
const OUTPUT = join(import.meta.dir, "../test/fixtures/github/openapi.json");
const OPERATIONS = [
  "users/get-authenticated",
  "repos/get-collaborator-permission-level",
  "pulls/get",
  "pulls/list-files",
  "pulls/list-review-comments",
  "pulls/create-review",
  "pulls/update-review-comment",
  "issues/list-comments",
  "issues/create-comment",
  "issues/update-comment",
];
/** How deep the fields of an answer are kept: `head.repo.full_name` is the deepest that is read. */
const ANSWER_DEPTH = 3;

// biome-ignore lint/suspicious/noExplicitAny: any part of the description.
type Json = any;

const folder = mkdtempSync(join(tmpdir(), "github-openapi-"));
const tarball = (await Bun.$`npm pack --silent ${PACKAGE}`.cwd(folder).text()).trim();
await Bun.$`tar xzf ${tarball} package/generated/api.github.com.json package/LICENSE`.cwd(folder);
const description: Json = await Bun.file(join(folder, "package/generated/api.github.com.json")).json();
const license = await Bun.file(join(folder, "package/LICENSE")).text();
rmSync(folder, { recursive: true });

function resolved(part: Json): Json {
  const keys: string[] | undefined = part?.$ref?.split("/").slice(1);
  return keys ? resolved(keys.reduce((value, key) => value[key], description)) : part;
}

/** Types without prose. Objects are closed, so that a misspelt field is refused; an answer may leave fields out. */
function schemaOf(part: Json, depth: number, isRequest: boolean): Json {
  const { type, nullable, enum: choices, required, items, properties, oneOf } = resolved(part);
  if (oneOf) return { anyOf: oneOf.map((option: Json) => schemaOf(option, depth, isRequest)) };
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [
    name,
    schemaOf(depth > 0 ? field : {}, depth - 1, isRequest),
  ]);
  return {
    type: nullable && type ? [type, "null"] : type,
    enum: nullable ? undefined : choices,
    required: isRequest ? required : undefined,
    items: items && schemaOf(items, depth, isRequest),
    ...(properties && depth > 0 && { properties: Object.fromEntries(fields), additionalProperties: false }),
  };
}

const operations = Object.entries<Json>(description.paths).flatMap(([path, methods]) =>
  Object.entries<Json>(methods)
    .filter(([, { operationId }]) => OPERATIONS.includes(operationId))
    .map(([method, { operationId, parameters = [], requestBody, responses }]) => {
      const status = Object.keys(responses).find((code) => code.startsWith("2")) ?? "";
      const body = requestBody?.content["application/json"].schema;
      const query = parameters.map(resolved).filter((parameter: Json) => parameter.in === "query");
      return {
        id: operationId,
        method: method.toUpperCase(),
        path,
        query: query.map(({ name }: Json) => name),
        request: body && schemaOf(body, Number.POSITIVE_INFINITY, true),
        status: Number(status),
        answer: schemaOf(responses[status].content["application/json"].schema, ANSWER_DEPTH, false),
      };
    }),
);
const lines = operations.map((operation) => JSON.stringify(operation)).join(",\n");
await Bun.write(
  OUTPUT,
  `{"source":"${PACKAGE}",\n"license":${JSON.stringify(license)},\n"operations":[\n${lines}\n]}\n`,
);
