-- Made-up data. The Harmonized System has no chapter 77, so none of these codes is real.
-- To rebuild: rm sample.sqlite && sqlite3 sample.sqlite < sample.sql
CREATE TABLE hscodes (
  code TEXT NOT NULL,
  product_name TEXT NOT NULL,
  product_name_en TEXT,
  vat_rate TEXT,
  supervision_conditions TEXT,
  version TEXT NOT NULL,
  effective_from TEXT NOT NULL, -- YYYY-MM-DD
  effective_to TEXT, -- The last day in force, if there is one
  source TEXT NOT NULL DEFAULT 'Built-in sample: made-up data, not a real tariff',
  -- These three never leave the database.
  customer TEXT,
  price REAL,
  supplier TEXT,
  PRIMARY KEY (code, effective_from)
) WITHOUT ROWID;

INSERT INTO hscodes (code, product_name, product_name_en, vat_rate, supervision_conditions, version, effective_from, effective_to, customer, price, supplier) VALUES
  ('7701100010', '便携式计算机', 'Portable computers', '16%', 'A', 'sample-2018', '2018-05-01', '2024-12-31', '保密客户01', 4101.37, 'Withheld supplier 01'),
  ('7701100010', '便携式计算机', 'Portable computers', '13%', 'A', 'sample-2025', '2025-01-01', NULL, '保密客户02', 4202.37, 'Withheld supplier 02'),
  ('7701100090', '其他便携式计算设备', 'Other portable computing devices', '13%', '', 'sample-2025', '2025-01-01', NULL, '保密客户03', 4303.37, 'Withheld supplier 03'),
  ('77012000', '台式计算机', 'Desktop computers', '13%', 'A', 'sample-2025', '2025-01-01', NULL, '保密客户04', 4404.37, 'Withheld supplier 04'),
  ('7702100000', '锂离子蓄电池', 'Lithium-ion batteries', '13%', 'AB', 'sample-2025', '2025-01-01', NULL, '保密客户05', 4505.37, 'Withheld supplier 05'),
  ('7702200000', '铅酸蓄电池', 'Lead-acid batteries', '13%', 'AB', 'sample-2025', '2025-01-01', NULL, '保密客户06', 4606.37, 'Withheld supplier 06'),
  ('7702300000', '镍镉蓄电池', 'Nickel-cadmium batteries', '16%', 'B', 'sample-2018', '2018-05-01', '2024-12-31', '保密客户07', 4707.37, 'Withheld supplier 07'),
  ('7702400000', '固态蓄电池', 'Solid-state batteries', '13%', 'AB', 'sample-2099', '2099-01-01', NULL, '保密客户08', 4808.37, 'Withheld supplier 08'),
  ('7703100000', '100%棉制T恤衫', 'T-shirts of 100% cotton', '13%', '', 'sample-2025', '2025-01-01', NULL, '保密客户09', 4909.37, 'Withheld supplier 09'),
  ('7703200000', '100支棉纱', 'Cotton yarn of 100 count', '13%', '', 'sample-2025', '2025-01-01', NULL, '保密客户10', 5010.37, 'Withheld supplier 10'),
  ('7704100000', '绿茶', 'Green tea', '9%', 'AB', 'sample-2025', '2025-01-01', NULL, '保密客户11', 5111.37, 'Withheld supplier 11'),
  ('77042000', '咖啡豆', 'Coffee beans', '9%', 'AB', 'sample-2025', '2025-01-01', NULL, '保密客户12', 5212.37, 'Withheld supplier 12'),
  ('7705100000', 'USB_C连接线', 'USB_C cables', '13%', '', 'sample-2025', '2025-01-01', NULL, '保密客户13', 5313.37, 'Withheld supplier 13'),
  ('7705200000', 'USB-C充电器', 'USB-C chargers', '13%', 'A', 'sample-2025', '2025-01-01', NULL, '保密客户14', 5414.37, 'Withheld supplier 14');
