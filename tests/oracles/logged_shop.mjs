// Run the example shop on loopback, and print each request's status and the SQL that reached its driver.
import { createApp } from "../../examples/shop/src/app.ts";
import { createTables, db } from "../../examples/shop/src/db/client.ts";

await createTables();
const log = [];
const execute = db.$client.execute.bind(db.$client);
db.$client.execute = (statement) => {
  log.push(statement.sql);
  return execute(statement);
};
const verbAndTable = (sql) => [sql.split(" ")[0], sql.match(/(?:from|into|update) "(\w+)"/)[1]];

const server = createApp().listen(0, "127.0.0.1", async () => {
  const answers = [];
  for (const [method, path, role, body] of JSON.parse(process.argv[2])) {
    const response = await fetch(`http://127.0.0.1:${server.address().port}${path}`, {
      method,
      headers: { "content-type": "application/json", ...(role && { authorization: `Bearer ${role}` }) },
      body: body && JSON.stringify(body),
    });
    answers.push({ statuses: [response.status], statements: log.splice(0).map(verbAndTable) });
  }
  console.log(JSON.stringify(answers));
  process.exit(0);
});
