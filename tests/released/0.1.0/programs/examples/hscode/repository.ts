// All the SQL. No statement names the customer, price or supplier columns, so they can be neither read nor searched.
import { ToolError } from "barewire";
import { openDatabase, QueryError, type Values } from "barewire/sqlite";

/** One version of one code, without its rates. */
export interface Listing {
  code: string;
  product_name: string;
  product_name_en: string | null;
  version: string;
  effective_from: string;
  effective_to: string | null;
  source: string;
}

export interface Tariff extends Listing {
  vat_rate: string | null;
  supervision_conditions: string | null;
}

const LISTING = "code, product_name, product_name_en, version, effective_from, effective_to, source";

const VERSIONS = `
  SELECT ${LISTING}, vat_rate, supervision_conditions FROM hscodes WHERE code = :code ORDER BY effective_from`;
const SUBDIVISIONS =
  "SELECT DISTINCT code FROM hscodes WHERE code BETWEEN :code || '00' AND :code || '99' ORDER BY code";
// instr, unlike LIKE, gives % and _ no meaning.
const SEARCH = `
  SELECT ${LISTING} FROM hscodes WHERE code IN (
    SELECT DISTINCT code FROM hscodes
    WHERE instr(lower(product_name), lower(:keyword)) OR instr(lower(product_name_en), lower(:keyword))
    ORDER BY code LIMIT :limit
  ) ORDER BY code, effective_from`;

export type Repository = ReturnType<typeof openRepository>;

export function openRepository(file: string | URL) {
  const database = openDatabase(file, { timeoutSeconds: 5 });

  async function select<Row>(sql: string, values: Values): Promise<Row[]> {
    try {
      return await database.all<Row>(sql, values);
    } catch (error) {
      if (!(error instanceof QueryError) || error.kind === "busy") throw error;
      // The cause may name columns, so only the log gets it.
      console.error(`hscode: ${database.file}: ${error.reason}`);
      throw new ToolError(
        "Unavailable: the tariff database cannot be read. This does not mean that the code does not exist. " +
          "Try again later, and do not answer from memory.",
      );
    }
  }

  return {
    /** Oldest first. */
    versionsOf: (code: string) => select<Tariff>(VERSIONS, { code }),
    subdivisionsOf: async (code: string) => (await select<Listing>(SUBDIVISIONS, { code })).map((row) => row.code),
    /** Every version of the first `limit` codes whose name has the keyword. */
    search: (keyword: string, limit: number) => select<Listing>(SEARCH, { keyword, limit }),
    close: () => database.close(),
  };
}
