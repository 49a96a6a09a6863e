import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { buildSchema, graphql } from "graphql";

const schema = buildSchema("type Tea { name: String } type Query { teas: [Tea] }");
const teas = process.env.BROKEN === "1" ? [] : [{ name: "Sencha" }, { name: "Assam" }];
const files = new Map([
  ["/", ["text/html", "<!doctype html><title>Teas</title><h1>Teas</h1><script type=module src=page.js></script>"]],
  ["/page.js", ["text/javascript", readFileSync(new URL("page.js", import.meta.url), "utf8")]],
]);

createServer(async (request, response) => {
  const answer = async () => JSON.stringify(await graphql({ schema, source: (await json(request)).query, rootValue: { teas } }));
  const [type, body] = request.url === "/graphql" ? ["application/json", await answer()] : (files.get(request.url) ?? []);
  response.writeHead(body ? 200 : 404, { "content-type": type ?? "text/plain" }).end(body);
}).listen(Number(process.env.PORT), "127.0.0.1");
