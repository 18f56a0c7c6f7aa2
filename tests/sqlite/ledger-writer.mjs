// Moves money between accounts until its input ends, and prints the number of each commit.
import Sqlite from "better-sqlite3";

const [file, habit] = process.argv.slice(2);
const open = () => new Sqlite(file, { timeout: 20_000 }).exec("PRAGMA synchronous = OFF");
const kept = habit === "stays" ? open() : undefined;
let commits = 0;
setInterval(
  () => {
    const database = kept ?? open();
    commits++;
    database.exec(`BEGIN IMMEDIATE;
    UPDATE accounts SET balance = balance - 7 WHERE id = ${(commits * 7919) % 5000};
    UPDATE accounts SET balance = balance + 7 WHERE id = ${(commits * 104_729) % 5000};
    UPDATE clock SET commits = ${commits};
    COMMIT`);
    if (!kept) database.close();
    console.log(commits);
  },
  kept ? 5 : 40,
);
process.stdin.resume().on("end", () => process.exit());
