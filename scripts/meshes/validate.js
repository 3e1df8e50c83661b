// Runs the Khronos validator on the files named, and fails at any error or warning.
const fs = require("fs");
const path = require("path");
const validator = require("gltf-validator");

(async () => {
  console.log("\n| File | Errors | Warnings | Textured |\n| --- | --- | --- | --- |");
  for (const file of process.argv.slice(2)) {
    const { issues, info } = await validator.validateBytes(new Uint8Array(fs.readFileSync(file)));
    console.log(`| ${path.basename(file)} | ${issues.numErrors} | ${issues.numWarnings} | ${info.hasTextures} |`);
    if (issues.numErrors + issues.numWarnings > 0) {
      console.error(issues.messages.slice(0, 5));
      process.exitCode = 1;
    }
  }
})();
