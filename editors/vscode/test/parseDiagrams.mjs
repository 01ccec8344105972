/** For tests/test_mermaid.py: read diagrams by title from stdin, and print what Mermaid says against each. */

import { text } from "node:stream/consumers";
import mermaid from "mermaid";

const complaints = {};
for (const [title, source] of JSON.parse(await text(process.stdin))) {
  try {
    const { config, warnings } = await mermaid.parse(source);
    if (Object.keys(config).length || warnings.length) {
      complaints[title] = { source, config, warnings };
    }
  } catch (error) {
    complaints[title] = { source, error: error.message };
  }
}
console.log(JSON.stringify(complaints));
