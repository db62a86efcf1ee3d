-- Run at PostgreSQL's first start. ForgeAI owns its database, but is no superuser: one could run programs.
\getenv password DATABASE_PASSWORD
CREATE ROLE forgeai LOGIN PASSWORD :'password';
CREATE DATABASE forgeai OWNER forgeai;
