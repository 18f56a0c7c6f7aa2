import type Sqlite from "better-sqlite3";

const ORDERS = 3000;
const CUSTOMERS = [
  ["张伟", "王芳", "李娜", "刘洋", "陈静", "杨帆", "赵磊", "黄敏", "周杰", "吴婷", "徐明", "孙丽"],
  ["Alice Martin", "Bruno Silva", "Chloé Dubois", "David O'Brien", "Elena Rossi", "Felix Müller"],
  ["Grace Okafor", "Hugo García", "Ingrid Larsen", "Jakub Novák", "Kate Wilson", "Liam Walker"],
].flat();
const YEAR_START = Date.UTC(2025, 0, 1);
const YEAR_MS = Date.UTC(2026, 0, 1) - YEAR_START;

/** A made-up shop, the same in every process. It lives in memory, so there is no file to clean up. */
export function demoImage(Driver: typeof Sqlite): Buffer {
  let seed = 2025;
  // Park and Miller's generator: its products stay exact in a double.
  const random = (): number => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
  const database = new Driver(":memory:");
  database.exec(`CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer TEXT NOT NULL,
  amount REAL NOT NULL,
  status TEXT NOT NULL CHECK (status IN ('paid', 'pending', 'refunded')),
  created_at TEXT NOT NULL
);
CREATE INDEX orders_created_at ON orders (created_at)`);
  const insert = database.prepare("INSERT INTO orders VALUES (NULL, ?, ?, ?, datetime(?, 'unixepoch'))");
  database.transaction(() => {
    for (let index = 0; index < ORDERS; index++) {
      // A few regulars buy most, and most orders are small. The stride mixes the two kinds of name.
      const customer = CUSTOMERS[(Math.floor(random() * random() * CUSTOMERS.length) * 13) % CUSTOMERS.length];
      const amount = Math.round(500 + random() * random() * 99_500) / 100;
      const fate = random();
      const time = YEAR_START + ((index + random()) / ORDERS) * YEAR_MS;
      insert.run(customer, amount, fate < 0.8 ? "paid" : fate < 0.93 ? "pending" : "refunded", Math.floor(time / 1000));
    }
  })();
  const image = database.serialize();
  database.close();
  return image;
}
