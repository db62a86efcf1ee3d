BEGIN TRANSACTION;
CREATE TABLE "account_emailaddress" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "verified" bool NOT NULL, "primary" bool NOT NULL, "user_id" bigint NOT NULL REFERENCES "accounts_user" ("id") DEFERRABLE INITIALLY DEFERRED, "email" varchar(254) NOT NULL);
CREATE TABLE "account_emailconfirmation" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "created" datetime NOT NULL, "sent" datetime NULL, "key" varchar(64) NOT NULL UNIQUE, "email_address_id" integer NOT NULL REFERENCES "account_emailaddress" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "accounts_accesssettings" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "require_second_factor" bool NOT NULL, "forbid_token_approval" bool NOT NULL);
CREATE TABLE "accounts_apitoken" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(100) NOT NULL, "digest" varchar(64) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "expires_at" datetime NOT NULL, "user_id" bigint NOT NULL REFERENCES "accounts_user" ("id") DEFERRABLE INITIALLY DEFERRED, "last_used_at" datetime NULL, "last_used_from" varchar(64) DEFAULT '' NOT NULL, "repository_ids" text NULL CHECK ((JSON_VALID("repository_ids") OR "repository_ids" IS NULL)), "scope" varchar(16) DEFAULT 'admin' NOT NULL);
INSERT INTO "accounts_apitoken" VALUES(1,'','0915636b652d3374056c819832f7c6c120425b479b19b9df13368f6a34d208ad','2026-12-25 18:58:40.206861','2027-03-25 18:58:40.205615',1,'2026-12-25 19:01:59.095288','127.0.0.1',NULL,'admin');
CREATE TABLE "accounts_oidcidentity" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "issuer" varchar(500) NOT NULL, "subject" varchar(255) NOT NULL, "made_the_user" bool NOT NULL, "user_id" bigint NOT NULL UNIQUE REFERENCES "accounts_user" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_user_an_identity" UNIQUE ("issuer", "subject"));
CREATE TABLE "accounts_onetimelink" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "purpose" varchar(32) NOT NULL UNIQUE, "digest" varchar(64) NOT NULL UNIQUE, "expires_at" datetime NOT NULL, "user_id" bigint NULL REFERENCES "accounts_user" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "accounts_tally" ("key" varchar(100) NOT NULL PRIMARY KEY, "count" integer unsigned NOT NULL CHECK ("count" >= 0), "expires_at" datetime NOT NULL);
INSERT INTO "accounts_tally" VALUES('writes of user 1',2,'2026-12-25 19:02:41.190296');
INSERT INTO "accounts_tally" VALUES('code 126426 of user 1',1,'2026-12-25 19:04:58.180804');
CREATE TABLE "accounts_user" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "password" varchar(128) NOT NULL, "last_login" datetime NULL, "is_superuser" bool NOT NULL, "username" varchar(150) NOT NULL UNIQUE, "first_name" varchar(150) NOT NULL, "last_name" varchar(150) NOT NULL, "email" varchar(254) NOT NULL, "is_staff" bool NOT NULL, "is_active" bool NOT NULL, "date_joined" datetime NOT NULL, "role" varchar(16) NOT NULL, "session_epoch" integer unsigned DEFAULT 0 NOT NULL CHECK ("session_epoch" >= 0), "wants_notices" bool DEFAULT 1 NOT NULL);
INSERT INTO "accounts_user" VALUES(1,'pbkdf2_sha256$1000000$Wjf45M2m8DptHBAplrIBbm$aoTRpnmHEiLvi2plC/wY9yuRkNMcNNO+3ejJDRDa/zA=',NULL,0,'ann','','','',0,1,'2026-12-25 18:58:22.611024','admin',1,1);
CREATE TABLE "accounts_user_groups" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_id" bigint NOT NULL REFERENCES "accounts_user" ("id") DEFERRABLE INITIALLY DEFERRED, "group_id" integer NOT NULL REFERENCES "auth_group" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "accounts_user_user_permissions" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_id" bigint NOT NULL REFERENCES "accounts_user" ("id") DEFERRABLE INITIALLY DEFERRED, "permission_id" integer NOT NULL REFERENCES "auth_permission" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "audit_auditentry" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "actor" varchar(150) NOT NULL, "address" varchar(64) NOT NULL, "via" varchar(16) NOT NULL, "action" varchar(64) NOT NULL, "target" varchar(300) NOT NULL, "run_id" bigint NULL, "detail" text NOT NULL CHECK ((JSON_VALID("detail") OR "detail" IS NULL)), "number" bigint NOT NULL UNIQUE, "previous" varchar(64) NOT NULL, "key_id" varchar(8) NOT NULL, "digest" varchar(64) NOT NULL, "at" datetime NOT NULL);
INSERT INTO "audit_auditentry" VALUES(1,'(command line)','','cli','setup_link.created','first admin',NULL,'{}',1,'','9ecd654b','c5ed4cb3e2ea0e24f86d12874a026f537659a6fe73a4827e3a0aa774148a3b3a','2026-12-25 18:58:03.950845');
INSERT INTO "audit_auditentry" VALUES(2,'(command line)','','cli','user.added','ann',NULL,'{"role": "admin"}',2,'c5ed4cb3e2ea0e24f86d12874a026f537659a6fe73a4827e3a0aa774148a3b3a','9ecd654b','7d758e658ce2dd58b78112e4f3aff81cd59c25f31131058a184a14c4203fd585','2026-12-25 18:58:31.211302');
INSERT INTO "audit_auditentry" VALUES(3,'(command line)','','cli','token.created','ann',NULL,'{"id": 1, "name": "", "scope": "admin", "repositories": null, "expires": "2027-03-25T18:58:40+00:00"}',3,'7d758e658ce2dd58b78112e4f3aff81cd59c25f31131058a184a14c4203fd585','9ecd654b','aebfeb4ca690eef864a27948187f1e694303df1bcf5fbd49bbc6702d60586106','2026-12-25 18:58:40.220214');
INSERT INTO "audit_auditentry" VALUES(4,'ann','127.0.0.1','api','repository.connected','sample/split-bill',NULL,'{"repository_id": 1, "source": "/tmp/released/forgeai-data/sample/split-bill.git", "commands": {}, "by_token": 1}',4,'aebfeb4ca690eef864a27948187f1e694303df1bcf5fbd49bbc6702d60586106','9ecd654b','3e4219691af2a8b689622024dc686b0eb8da4131c2925435bd0ac5526f85e288','2026-12-25 18:58:43.669676');
INSERT INTO "audit_auditentry" VALUES(5,'ann','127.0.0.1','api','run.started','run 1',1,'{"kind": "change", "repository": "sample/split-bill", "model": "scripted:sample", "max_cost_usd": 3.0, "by_token": 1}',5,'3e4219691af2a8b689622024dc686b0eb8da4131c2925435bd0ac5526f85e288','9ecd654b','fee6fae2224896d97c0d6a87c2b09a4b8c2674d04c6f5b6458c2205ed181857a','2026-12-25 18:58:43.782894');
INSERT INTO "audit_auditentry" VALUES(6,'(worker)','','worker','revision.offered','run 1',1,'{"commit": "660f9c78b31c0c9e7fdbac631f3604c858fca7a1", "revision": 1, "verdict": "proven", "explanation": "1 test fails on the base''s code and passes on the change.", "flags": [], "models": ["scripted:sample"], "credited_to": [], "tests": [{"label": "The base", "passed": 3, "failed": 0, "skipped": 0}, {"label": "The change", "passed": 4, "failed": 0, "skipped": 0}, {"label": "The change''s tests on the base''s code", "passed": 3, "failed": 1, "skipped": 0}, {"label": "The base''s tests on the change", "passed": 3, "failed": 0, "skipped": 0}, {"label": "The change''s tests on the base''s code, again", "passed": 3, "failed": 1, "skipped": 0}]}',6,'fee6fae2224896d97c0d6a87c2b09a4b8c2674d04c6f5b6458c2205ed181857a','9ecd654b','c839bde5abd720e44a7372ed7ab77c854409452fd3f9e0ecf08abd4bc41a56cc','2026-12-25 19:01:40.850549');
INSERT INTO "audit_auditentry" VALUES(7,'ann','','','factor.added','ann',NULL,'{"before": [], "after": ["authenticator app"]}',7,'c839bde5abd720e44a7372ed7ab77c854409452fd3f9e0ecf08abd4bc41a56cc','9ecd654b','cadf4a05c6f3a5ac791311aa6210fcaea1662d9eca961814d6f7119b621b4f77','2026-12-25 19:01:58.530089');
CREATE TABLE "auth_group" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(150) NOT NULL UNIQUE);
CREATE TABLE "auth_group_permissions" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "group_id" integer NOT NULL REFERENCES "auth_group" ("id") DEFERRABLE INITIALLY DEFERRED, "permission_id" integer NOT NULL REFERENCES "auth_permission" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "auth_permission" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "content_type_id" integer NOT NULL REFERENCES "django_content_type" ("id") DEFERRABLE INITIALLY DEFERRED, "codename" varchar(100) NOT NULL, "name" varchar(255) NOT NULL);
INSERT INTO "auth_permission" VALUES(1,1,'add_permission','Can add permission');
INSERT INTO "auth_permission" VALUES(2,1,'change_permission','Can change permission');
INSERT INTO "auth_permission" VALUES(3,1,'delete_permission','Can delete permission');
INSERT INTO "auth_permission" VALUES(4,1,'view_permission','Can view permission');
INSERT INTO "auth_permission" VALUES(5,2,'add_group','Can add group');
INSERT INTO "auth_permission" VALUES(6,2,'change_group','Can change group');
INSERT INTO "auth_permission" VALUES(7,2,'delete_group','Can delete group');
INSERT INTO "auth_permission" VALUES(8,2,'view_group','Can view group');
INSERT INTO "auth_permission" VALUES(9,3,'add_contenttype','Can add content type');
INSERT INTO "auth_permission" VALUES(10,3,'change_contenttype','Can change content type');
INSERT INTO "auth_permission" VALUES(11,3,'delete_contenttype','Can delete content type');
INSERT INTO "auth_permission" VALUES(12,3,'view_contenttype','Can view content type');
INSERT INTO "auth_permission" VALUES(13,4,'add_session','Can add session');
INSERT INTO "auth_permission" VALUES(14,4,'change_session','Can change session');
INSERT INTO "auth_permission" VALUES(15,4,'delete_session','Can delete session');
INSERT INTO "auth_permission" VALUES(16,4,'view_session','Can view session');
INSERT INTO "auth_permission" VALUES(17,5,'add_user','Can add user');
INSERT INTO "auth_permission" VALUES(18,5,'change_user','Can change user');
INSERT INTO "auth_permission" VALUES(19,5,'delete_user','Can delete user');
INSERT INTO "auth_permission" VALUES(20,5,'view_user','Can view user');
INSERT INTO "auth_permission" VALUES(21,6,'add_apitoken','Can add api token');
INSERT INTO "auth_permission" VALUES(22,6,'change_apitoken','Can change api token');
INSERT INTO "auth_permission" VALUES(23,6,'delete_apitoken','Can delete api token');
INSERT INTO "auth_permission" VALUES(24,6,'view_apitoken','Can view api token');
INSERT INTO "auth_permission" VALUES(25,7,'add_onetimelink','Can add one time link');
INSERT INTO "auth_permission" VALUES(26,7,'change_onetimelink','Can change one time link');
INSERT INTO "auth_permission" VALUES(27,7,'delete_onetimelink','Can delete one time link');
INSERT INTO "auth_permission" VALUES(28,7,'view_onetimelink','Can view one time link');
INSERT INTO "auth_permission" VALUES(29,8,'add_accesssettings','Can add access settings');
INSERT INTO "auth_permission" VALUES(30,8,'change_accesssettings','Can change access settings');
INSERT INTO "auth_permission" VALUES(31,8,'delete_accesssettings','Can delete access settings');
INSERT INTO "auth_permission" VALUES(32,8,'view_accesssettings','Can view access settings');
INSERT INTO "auth_permission" VALUES(33,9,'add_tally','Can add tally');
INSERT INTO "auth_permission" VALUES(34,9,'change_tally','Can change tally');
INSERT INTO "auth_permission" VALUES(35,9,'delete_tally','Can delete tally');
INSERT INTO "auth_permission" VALUES(36,9,'view_tally','Can view tally');
INSERT INTO "auth_permission" VALUES(37,10,'add_oidcidentity','Can add oidc identity');
INSERT INTO "auth_permission" VALUES(38,10,'change_oidcidentity','Can change oidc identity');
INSERT INTO "auth_permission" VALUES(39,10,'delete_oidcidentity','Can delete oidc identity');
INSERT INTO "auth_permission" VALUES(40,10,'view_oidcidentity','Can view oidc identity');
INSERT INTO "auth_permission" VALUES(41,11,'add_auditentry','Can add audit entry');
INSERT INTO "auth_permission" VALUES(42,11,'change_auditentry','Can change audit entry');
INSERT INTO "auth_permission" VALUES(43,11,'delete_auditentry','Can delete audit entry');
INSERT INTO "auth_permission" VALUES(44,11,'view_auditentry','Can view audit entry');
INSERT INTO "auth_permission" VALUES(45,12,'add_budget','Can add budget');
INSERT INTO "auth_permission" VALUES(46,12,'change_budget','Can change budget');
INSERT INTO "auth_permission" VALUES(47,12,'delete_budget','Can delete budget');
INSERT INTO "auth_permission" VALUES(48,12,'view_budget','Can view budget');
INSERT INTO "auth_permission" VALUES(49,13,'add_price','Can add price');
INSERT INTO "auth_permission" VALUES(50,13,'change_price','Can change price');
INSERT INTO "auth_permission" VALUES(51,13,'delete_price','Can delete price');
INSERT INTO "auth_permission" VALUES(52,13,'view_price','Can view price');
INSERT INTO "auth_permission" VALUES(53,14,'add_call','Can add call');
INSERT INTO "auth_permission" VALUES(54,14,'change_call','Can change call');
INSERT INTO "auth_permission" VALUES(55,14,'delete_call','Can delete call');
INSERT INTO "auth_permission" VALUES(56,14,'view_call','Can view call');
INSERT INTO "auth_permission" VALUES(57,15,'add_limit','Can add limit');
INSERT INTO "auth_permission" VALUES(58,15,'change_limit','Can change limit');
INSERT INTO "auth_permission" VALUES(59,15,'delete_limit','Can delete limit');
INSERT INTO "auth_permission" VALUES(60,15,'view_limit','Can view limit');
INSERT INTO "auth_permission" VALUES(61,16,'add_repository','Can add repository');
INSERT INTO "auth_permission" VALUES(62,16,'change_repository','Can change repository');
INSERT INTO "auth_permission" VALUES(63,16,'delete_repository','Can delete repository');
INSERT INTO "auth_permission" VALUES(64,16,'view_repository','Can view repository');
INSERT INTO "auth_permission" VALUES(65,17,'add_grant','Can add grant');
INSERT INTO "auth_permission" VALUES(66,17,'change_grant','Can change grant');
INSERT INTO "auth_permission" VALUES(67,17,'delete_grant','Can delete grant');
INSERT INTO "auth_permission" VALUES(68,17,'view_grant','Can view grant');
INSERT INTO "auth_permission" VALUES(69,18,'add_installation','Can add installation');
INSERT INTO "auth_permission" VALUES(70,18,'change_installation','Can change installation');
INSERT INTO "auth_permission" VALUES(71,18,'delete_installation','Can delete installation');
INSERT INTO "auth_permission" VALUES(72,18,'view_installation','Can view installation');
INSERT INTO "auth_permission" VALUES(73,19,'add_job','Can add job');
INSERT INTO "auth_permission" VALUES(74,19,'change_job','Can change job');
INSERT INTO "auth_permission" VALUES(75,19,'delete_job','Can delete job');
INSERT INTO "auth_permission" VALUES(76,19,'view_job','Can view job');
INSERT INTO "auth_permission" VALUES(77,20,'add_revision','Can add revision');
INSERT INTO "auth_permission" VALUES(78,20,'change_revision','Can change revision');
INSERT INTO "auth_permission" VALUES(79,20,'delete_revision','Can delete revision');
INSERT INTO "auth_permission" VALUES(80,20,'view_revision','Can view revision');
INSERT INTO "auth_permission" VALUES(81,21,'add_worker','Can add worker');
INSERT INTO "auth_permission" VALUES(82,21,'change_worker','Can change worker');
INSERT INTO "auth_permission" VALUES(83,21,'delete_worker','Can delete worker');
INSERT INTO "auth_permission" VALUES(84,21,'view_worker','Can view worker');
INSERT INTO "auth_permission" VALUES(85,22,'add_run','Can add run');
INSERT INTO "auth_permission" VALUES(86,22,'change_run','Can change run');
INSERT INTO "auth_permission" VALUES(87,22,'delete_run','Can delete run');
INSERT INTO "auth_permission" VALUES(88,22,'view_run','Can view run');
INSERT INTO "auth_permission" VALUES(89,23,'add_measurement','Can add measurement');
INSERT INTO "auth_permission" VALUES(90,23,'change_measurement','Can change measurement');
INSERT INTO "auth_permission" VALUES(91,23,'delete_measurement','Can delete measurement');
INSERT INTO "auth_permission" VALUES(92,23,'view_measurement','Can view measurement');
INSERT INTO "auth_permission" VALUES(93,24,'add_event','Can add event');
INSERT INTO "auth_permission" VALUES(94,24,'change_event','Can change event');
INSERT INTO "auth_permission" VALUES(95,24,'delete_event','Can delete event');
INSERT INTO "auth_permission" VALUES(96,24,'view_event','Can view event');
INSERT INTO "auth_permission" VALUES(97,25,'add_commandrequest','Can add command request');
INSERT INTO "auth_permission" VALUES(98,25,'change_commandrequest','Can change command request');
INSERT INTO "auth_permission" VALUES(99,25,'delete_commandrequest','Can delete command request');
INSERT INTO "auth_permission" VALUES(100,25,'view_commandrequest','Can view command request');
INSERT INTO "auth_permission" VALUES(101,26,'add_changedfile','Can add changed file');
INSERT INTO "auth_permission" VALUES(102,26,'change_changedfile','Can change changed file');
INSERT INTO "auth_permission" VALUES(103,26,'delete_changedfile','Can delete changed file');
INSERT INTO "auth_permission" VALUES(104,26,'view_changedfile','Can view changed file');
INSERT INTO "auth_permission" VALUES(105,27,'add_turn','Can add turn');
INSERT INTO "auth_permission" VALUES(106,27,'change_turn','Can change turn');
INSERT INTO "auth_permission" VALUES(107,27,'delete_turn','Can delete turn');
INSERT INTO "auth_permission" VALUES(108,27,'view_turn','Can view turn');
INSERT INTO "auth_permission" VALUES(109,28,'add_approval','Can add approval');
INSERT INTO "auth_permission" VALUES(110,28,'change_approval','Can change approval');
INSERT INTO "auth_permission" VALUES(111,28,'delete_approval','Can delete approval');
INSERT INTO "auth_permission" VALUES(112,28,'view_approval','Can view approval');
INSERT INTO "auth_permission" VALUES(113,29,'add_attachment','Can add attachment');
INSERT INTO "auth_permission" VALUES(114,29,'change_attachment','Can change attachment');
INSERT INTO "auth_permission" VALUES(115,29,'delete_attachment','Can delete attachment');
INSERT INTO "auth_permission" VALUES(116,29,'view_attachment','Can view attachment');
INSERT INTO "auth_permission" VALUES(117,30,'add_message','Can add message');
INSERT INTO "auth_permission" VALUES(118,30,'change_message','Can change message');
INSERT INTO "auth_permission" VALUES(119,30,'delete_message','Can delete message');
INSERT INTO "auth_permission" VALUES(120,30,'view_message','Can view message');
INSERT INTO "auth_permission" VALUES(121,31,'add_question','Can add question');
INSERT INTO "auth_permission" VALUES(122,31,'change_question','Can change question');
INSERT INTO "auth_permission" VALUES(123,31,'delete_question','Can delete question');
INSERT INTO "auth_permission" VALUES(124,31,'view_question','Can view question');
INSERT INTO "auth_permission" VALUES(125,32,'add_amendment','Can add amendment');
INSERT INTO "auth_permission" VALUES(126,32,'change_amendment','Can change amendment');
INSERT INTO "auth_permission" VALUES(127,32,'delete_amendment','Can delete amendment');
INSERT INTO "auth_permission" VALUES(128,32,'view_amendment','Can view amendment');
INSERT INTO "auth_permission" VALUES(129,33,'add_linecomment','Can add line comment');
INSERT INTO "auth_permission" VALUES(130,33,'change_linecomment','Can change line comment');
INSERT INTO "auth_permission" VALUES(131,33,'delete_linecomment','Can delete line comment');
INSERT INTO "auth_permission" VALUES(132,33,'view_linecomment','Can view line comment');
INSERT INTO "auth_permission" VALUES(133,34,'add_treefile','Can add tree file');
INSERT INTO "auth_permission" VALUES(134,34,'change_treefile','Can change tree file');
INSERT INTO "auth_permission" VALUES(135,34,'delete_treefile','Can delete tree file');
INSERT INTO "auth_permission" VALUES(136,34,'view_treefile','Can view tree file');
INSERT INTO "auth_permission" VALUES(137,35,'add_blob','Can add blob');
INSERT INTO "auth_permission" VALUES(138,35,'change_blob','Can change blob');
INSERT INTO "auth_permission" VALUES(139,35,'delete_blob','Can delete blob');
INSERT INTO "auth_permission" VALUES(140,35,'view_blob','Can view blob');
INSERT INTO "auth_permission" VALUES(141,36,'add_viewedmark','Can add viewed mark');
INSERT INTO "auth_permission" VALUES(142,36,'change_viewedmark','Can change viewed mark');
INSERT INTO "auth_permission" VALUES(143,36,'delete_viewedmark','Can delete viewed mark');
INSERT INTO "auth_permission" VALUES(144,36,'view_viewedmark','Can view viewed mark');
INSERT INTO "auth_permission" VALUES(145,37,'add_occasion','Can add occasion');
INSERT INTO "auth_permission" VALUES(146,37,'change_occasion','Can change occasion');
INSERT INTO "auth_permission" VALUES(147,37,'delete_occasion','Can delete occasion');
INSERT INTO "auth_permission" VALUES(148,37,'view_occasion','Can view occasion');
INSERT INTO "auth_permission" VALUES(149,38,'add_notice','Can add notice');
INSERT INTO "auth_permission" VALUES(150,38,'change_notice','Can change notice');
INSERT INTO "auth_permission" VALUES(151,38,'delete_notice','Can delete notice');
INSERT INTO "auth_permission" VALUES(152,38,'view_notice','Can view notice');
INSERT INTO "auth_permission" VALUES(153,39,'add_emailaddress','Can add email address');
INSERT INTO "auth_permission" VALUES(154,39,'change_emailaddress','Can change email address');
INSERT INTO "auth_permission" VALUES(155,39,'delete_emailaddress','Can delete email address');
INSERT INTO "auth_permission" VALUES(156,39,'view_emailaddress','Can view email address');
INSERT INTO "auth_permission" VALUES(157,40,'add_emailconfirmation','Can add email confirmation');
INSERT INTO "auth_permission" VALUES(158,40,'change_emailconfirmation','Can change email confirmation');
INSERT INTO "auth_permission" VALUES(159,40,'delete_emailconfirmation','Can delete email confirmation');
INSERT INTO "auth_permission" VALUES(160,40,'view_emailconfirmation','Can view email confirmation');
INSERT INTO "auth_permission" VALUES(161,41,'add_authenticator','Can add authenticator');
INSERT INTO "auth_permission" VALUES(162,41,'change_authenticator','Can change authenticator');
INSERT INTO "auth_permission" VALUES(163,41,'delete_authenticator','Can delete authenticator');
INSERT INTO "auth_permission" VALUES(164,41,'view_authenticator','Can view authenticator');
INSERT INTO "auth_permission" VALUES(165,42,'add_socialaccount','Can add social account');
INSERT INTO "auth_permission" VALUES(166,42,'change_socialaccount','Can change social account');
INSERT INTO "auth_permission" VALUES(167,42,'delete_socialaccount','Can delete social account');
INSERT INTO "auth_permission" VALUES(168,42,'view_socialaccount','Can view social account');
INSERT INTO "auth_permission" VALUES(169,43,'add_socialapp','Can add social application');
INSERT INTO "auth_permission" VALUES(170,43,'change_socialapp','Can change social application');
INSERT INTO "auth_permission" VALUES(171,43,'delete_socialapp','Can delete social application');
INSERT INTO "auth_permission" VALUES(172,43,'view_socialapp','Can view social application');
INSERT INTO "auth_permission" VALUES(173,44,'add_socialtoken','Can add social application token');
INSERT INTO "auth_permission" VALUES(174,44,'change_socialtoken','Can change social application token');
INSERT INTO "auth_permission" VALUES(175,44,'delete_socialtoken','Can delete social application token');
INSERT INTO "auth_permission" VALUES(176,44,'view_socialtoken','Can view social application token');
INSERT INTO "auth_permission" VALUES(177,45,'add_accessattempt','Can add access attempt');
INSERT INTO "auth_permission" VALUES(178,45,'change_accessattempt','Can change access attempt');
INSERT INTO "auth_permission" VALUES(179,45,'delete_accessattempt','Can delete access attempt');
INSERT INTO "auth_permission" VALUES(180,45,'view_accessattempt','Can view access attempt');
INSERT INTO "auth_permission" VALUES(181,46,'add_accesslog','Can add access log');
INSERT INTO "auth_permission" VALUES(182,46,'change_accesslog','Can change access log');
INSERT INTO "auth_permission" VALUES(183,46,'delete_accesslog','Can delete access log');
INSERT INTO "auth_permission" VALUES(184,46,'view_accesslog','Can view access log');
INSERT INTO "auth_permission" VALUES(185,47,'add_accessfailurelog','Can add access failure');
INSERT INTO "auth_permission" VALUES(186,47,'change_accessfailurelog','Can change access failure');
INSERT INTO "auth_permission" VALUES(187,47,'delete_accessfailurelog','Can delete access failure');
INSERT INTO "auth_permission" VALUES(188,47,'view_accessfailurelog','Can view access failure');
INSERT INTO "auth_permission" VALUES(189,48,'add_accessattemptexpiration','Can add access attempt expiration');
INSERT INTO "auth_permission" VALUES(190,48,'change_accessattemptexpiration','Can change access attempt expiration');
INSERT INTO "auth_permission" VALUES(191,48,'delete_accessattemptexpiration','Can delete access attempt expiration');
INSERT INTO "auth_permission" VALUES(192,48,'view_accessattemptexpiration','Can view access attempt expiration');
CREATE TABLE "axes_accessattempt" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_agent" varchar(255) NOT NULL, "ip_address" char(39) NULL, "username" varchar(255) NULL, "http_accept" varchar(1025) NOT NULL, "path_info" varchar(255) NOT NULL, "attempt_time" datetime NOT NULL, "get_data" text NOT NULL, "post_data" text NOT NULL, "failures_since_start" integer unsigned NOT NULL CHECK ("failures_since_start" >= 0));
CREATE TABLE "axes_accessattemptexpiration" ("access_attempt_id" integer NOT NULL PRIMARY KEY REFERENCES "axes_accessattempt" ("id") DEFERRABLE INITIALLY DEFERRED, "expires_at" datetime NOT NULL);
CREATE TABLE "axes_accessfailurelog" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_agent" varchar(255) NOT NULL, "ip_address" char(39) NULL, "username" varchar(255) NULL, "http_accept" varchar(1025) NOT NULL, "path_info" varchar(255) NOT NULL, "attempt_time" datetime NOT NULL, "locked_out" bool NOT NULL);
CREATE TABLE "axes_accesslog" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_agent" varchar(255) NOT NULL, "ip_address" char(39) NULL, "username" varchar(255) NULL, "http_accept" varchar(1025) NOT NULL, "path_info" varchar(255) NOT NULL, "attempt_time" datetime NOT NULL, "logout_time" datetime NULL, "session_hash" varchar(64) NOT NULL);
CREATE TABLE "budgets_budget" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "max_cost_usd" decimal NOT NULL, "max_tokens" bigint NOT NULL, "max_steps" integer NOT NULL, "max_turns" integer NOT NULL, "max_repairs" integer NOT NULL, "max_work_seconds" integer NOT NULL, "cost_usd" decimal NULL, "tokens" bigint NOT NULL, "steps" integer NOT NULL, "repairs" integer NOT NULL, "work_seconds" real NOT NULL, "reached" varchar(8) NOT NULL, "held_under" varchar(64) DEFAULT '' NOT NULL);
INSERT INTO "budgets_budget" VALUES(1,3,3000000,400,40,2,1800,0,0,10,0,1.76933093182999982674e+02,'','');
CREATE TABLE "budgets_call" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "run_id" bigint NOT NULL, "repository_id" bigint NOT NULL, "user_id" bigint NOT NULL, "at" datetime NOT NULL, "month" date NOT NULL, "model" varchar(200) NOT NULL, "role" varchar(16) NOT NULL, "status" varchar(16) NOT NULL, "lease" varchar(32) NOT NULL, "input_tokens" bigint NOT NULL, "output_tokens" bigint NOT NULL, "cache_read_tokens" bigint NOT NULL, "cache_write_tokens" bigint NOT NULL, "cost_usd" decimal NULL);
INSERT INTO "budgets_call" VALUES(1,1,1,1,'2026-12-25 19:00:54.951053','2026-12-01','scripted:sample','planner','charged','ae3da4c0335c5cfc870f132075a1e8fb',0,0,0,0,0);
INSERT INTO "budgets_call" VALUES(2,1,1,1,'2026-12-25 19:00:55.478086','2026-12-01','scripted:sample','planner','charged','ae3da4c0335c5cfc870f132075a1e8fb',0,0,0,0,0);
INSERT INTO "budgets_call" VALUES(3,1,1,1,'2026-12-25 19:00:55.947793','2026-12-01','scripted:sample','coder','charged','ae3da4c0335c5cfc870f132075a1e8fb',0,0,0,0,0);
INSERT INTO "budgets_call" VALUES(4,1,1,1,'2026-12-25 19:00:56.359317','2026-12-01','scripted:sample','coder','charged','ae3da4c0335c5cfc870f132075a1e8fb',0,0,0,0,0);
INSERT INTO "budgets_call" VALUES(5,1,1,1,'2026-12-25 19:01:12.502367','2026-12-01','scripted:sample','coder','charged','ae3da4c0335c5cfc870f132075a1e8fb',0,0,0,0,0);
INSERT INTO "budgets_call" VALUES(6,1,1,1,'2026-12-25 19:01:19.337848','2026-12-01','scripted:sample','coder','charged','ae3da4c0335c5cfc870f132075a1e8fb',0,0,0,0,0);
INSERT INTO "budgets_call" VALUES(7,1,1,1,'2026-12-25 19:01:40.360251','2026-12-01','scripted:sample','reviewer','charged','ae3da4c0335c5cfc870f132075a1e8fb',0,0,0,0,0);
CREATE TABLE "budgets_limit" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "scope" varchar(16) NOT NULL, "subject_id" bigint NOT NULL, "max_cost_usd" decimal NOT NULL, CONSTRAINT "one_limit" UNIQUE ("scope", "subject_id"));
CREATE TABLE "budgets_price" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "model" varchar(200) NOT NULL UNIQUE, "input_usd" decimal NOT NULL, "output_usd" decimal NOT NULL, "cache_read_usd" decimal NOT NULL, "cache_write_usd" decimal NOT NULL);
CREATE TABLE "core_amendment" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "kind" varchar(16) NOT NULL, "path" text NOT NULL, "first" integer NULL, "last" integer NULL, "title" text NOT NULL, "text" text NOT NULL, "patch" BLOB NOT NULL, "at" datetime NOT NULL, "status" varchar(16) NOT NULL, "refusal" text NOT NULL, "diff" text NOT NULL, "author_id" bigint NOT NULL REFERENCES "accounts_user" ("id") DEFERRABLE INITIALLY DEFERRED, "based_on_id" bigint NOT NULL REFERENCES "core_revision" ("id") DEFERRABLE INITIALLY DEFERRED, "run_id" bigint NOT NULL REFERENCES "core_run" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "core_approval" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "override_reason" text NOT NULL, "at" datetime NOT NULL, "approver_id" bigint NOT NULL REFERENCES "accounts_user" ("id") DEFERRABLE INITIALLY DEFERRED, "revision_id" bigint NOT NULL REFERENCES "core_revision" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_approval_each" UNIQUE ("revision_id", "approver_id"));
CREATE TABLE "core_attachment" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(200) NOT NULL, "media_type" varchar(32) NOT NULL, "content" BLOB NOT NULL, "run_id" bigint NOT NULL REFERENCES "core_run" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "core_changedfile" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "path" text NOT NULL, "mode" varchar(6) NOT NULL, "content" BLOB NULL, "run_id" bigint NOT NULL REFERENCES "core_run" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_changed_file" UNIQUE ("run_id", "path"));
INSERT INTO "core_changedfile" VALUES(1,'test_bills.py','100644',X'696D706F7274207079746573740A0A66726F6D2062696C6C7320696D706F7274206164645F7469702C2073706C69745F62696C6C0A0A0A64656620746573745F615F7469705F69735F726F756E6465645F746F5F7468655F6E6561726573745F63656E7428293A0A20202020617373657274206164645F74697028313030352C20313029203D3D20313130360A0A0A64656620746573745F616E5F6576656E5F62696C6C5F69735F73706C69745F6576656E6C7928293A0A202020206173736572742073706C69745F62696C6C283930302C203329203D3D205B3330302C203330302C203330305D0A0A0A64656620746573745F6E6F5F63656E745F69735F6C6F73745F6F6E5F616E5F756E6576656E5F62696C6C28293A0A202020206173736572742073706C69745F62696C6C28313030302C203329203D3D205B3333342C203333332C203333335D0A0A0A64656620746573745F736F6D65626F64795F6861735F746F5F70617928293A0A2020202077697468207079746573742E7261697365732856616C75654572726F72293A0A202020202020202073706C69745F62696C6C283930302C2030290A',1);
INSERT INTO "core_changedfile" VALUES(2,'bills.py','100644',X'22222253706C697474696E6720612062696C6C2E20416C6C20616D6F756E7473206172652077686F6C652063656E74732E2222220A0A0A646566206164645F74697028746F74616C3A20696E742C2070657263656E743A20696E7429202D3E20696E743A0A2020202072657475726E20746F74616C202B2028746F74616C202A2070657263656E74202B20353029202F2F203130300A0A0A6465662073706C69745F62696C6C28746F74616C3A20696E742C2070656F706C653A20696E7429202D3E206C6973745B696E745D3A0A2020202022222257686174206561636820706572736F6E20706179732E2222220A2020202069662070656F706C65203C20313A0A202020202020202072616973652056616C75654572726F722822736F6D65626F64792068617320746F2070617922290A2020202073686172652C206C6566745F6F766572203D206469766D6F6428746F74616C2C2070656F706C65290A2020202072657475726E205B7368617265202B20315D202A206C6566745F6F766572202B205B73686172655D202A202870656F706C65202D206C6566745F6F766572290A',1);
CREATE TABLE "core_commandrequest" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "call_id" text NOT NULL, "command" text NOT NULL, "project" varchar(40) NOT NULL, "reason" text NOT NULL, "granted" bool NULL, "comment" text NOT NULL, "run_id" bigint NOT NULL REFERENCES "core_run" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "core_event" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "number" integer NOT NULL, "at" datetime NOT NULL, "kind" varchar(16) NOT NULL, "text" text NOT NULL, "data" text NOT NULL CHECK ((JSON_VALID("data") OR "data" IS NULL)), "run_id" bigint NOT NULL REFERENCES "core_run" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_event_number" UNIQUE ("run_id", "number"));
INSERT INTO "core_event" VALUES(1,1,'2026-12-25 18:58:43.780714','state','Queued','{"state": "queued", "reason": ""}',1);
INSERT INTO "core_event" VALUES(2,2,'2026-12-25 18:58:43.967518','state','Preparing','{"state": "preparing", "reason": ""}',1);
INSERT INTO "core_event" VALUES(3,3,'2026-12-25 18:58:44.799220','progress','Working from main at 274170b74a81.','{}',1);
INSERT INTO "core_event" VALUES(4,4,'2026-12-25 18:58:51.059105','progress','Installing the base''s dependencies.','{}',1);
INSERT INTO "core_event" VALUES(5,5,'2026-12-25 18:59:44.388265','output','Using Python 3.11.2 environment at: /forgeai/store/env/venv
','{"label": "Install"}',1);
INSERT INTO "core_event" VALUES(6,6,'2026-12-25 18:59:46.461529','output','Resolved 5 packages in 2.77s
','{"label": "Install"}',1);
INSERT INTO "core_event" VALUES(7,7,'2026-12-25 18:59:47.498222','output','Downloading pygments (1.2MiB)
','{"label": "Install"}',1);
INSERT INTO "core_event" VALUES(8,8,'2026-12-25 18:59:51.641119','output',' Downloaded pygments
Prepared 5 packages in 4.50s
','{"label": "Install"}',1);
INSERT INTO "core_event" VALUES(9,9,'2026-12-25 18:59:55.788348','output','Installed 5 packages in 4.34s
 + iniconfig==2.3.1
 + packaging==26.4
 + pluggy==1.7.0
 + pygments==2.21.1
 + pytest==9.2.0
','{"label": "Install"}',1);
INSERT INTO "core_event" VALUES(10,10,'2026-12-25 19:00:54.648289','state','Planning','{"state": "planning", "reason": ""}',1);
INSERT INTO "core_event" VALUES(11,11,'2026-12-25 19:00:55.284112','tool','grep_search split_bill','{"result": "bills.py:8:def split_bill(total: int, people: int) -> list[int]:\ntest_bills.py:3:from bills import add_tip, split_bill\ntest_bills.py:11:    assert split_bill(900, 3) == [300, 300, 300]\ntest_bills.py:16:        split_bill(900, 0)", "is_error": false, "role": "planner", "tool": "grep_search", "arguments": {"pattern": "split_bill"}}',1);
INSERT INTO "core_event" VALUES(12,12,'2026-12-25 19:00:55.377465','tool','read_file bills.py','{"result": "     1\t\"\"\"Splitting a bill. All amounts are whole cents.\"\"\"\n     2\t\n     3\t\n     4\tdef add_tip(total: int, percent: int) -> int:\n     5\t    return total + (total * percent + 50) // 100\n     6\t\n     7\t\n     8\tdef split_bill(total: int, people: int) -> list[int]:\n     9\t    \"\"\"What each person pays.\"\"\"\n    10\t    if people < 1:\n    11\t        raise ValueError(\"somebody has to pay\")\n    12\t    return [total // people] * people", "is_error": false, "role": "planner", "tool": "read_file", "arguments": {"path": "bills.py"}}',1);
INSERT INTO "core_event" VALUES(13,13,'2026-12-25 19:00:55.619541','tool','submit_plan','{"result": "Submitted.", "is_error": false, "role": "planner", "tool": "submit_plan", "arguments": {"plan": "split_bill in bills.py divides with // and drops the remainder.\n\n1. Add a test to test_bills.py: 1000 cents between 3 people.\n2. Give one of the left-over cents to each of the first people."}}',1);
INSERT INTO "core_event" VALUES(14,14,'2026-12-25 19:00:55.704922','state','Coding','{"state": "coding", "reason": ""}',1);
INSERT INTO "core_event" VALUES(15,15,'2026-12-25 19:00:56.146286','tool','read_file test_bills.py','{"result": "     1\timport pytest\n     2\t\n     3\tfrom bills import add_tip, split_bill\n     4\t\n     5\t\n     6\tdef test_a_tip_is_rounded_to_the_nearest_cent():\n     7\t    assert add_tip(1005, 10) == 1106\n     8\t\n     9\t\n    10\tdef test_an_even_bill_is_split_evenly():\n    11\t    assert split_bill(900, 3) == [300, 300, 300]\n    12\t\n    13\t\n    14\tdef test_somebody_has_to_pay():\n    15\t    with pytest.raises(ValueError):\n    16\t        split_bill(900, 0)", "is_error": false, "role": "coder", "tool": "read_file", "arguments": {"path": "test_bills.py"}}',1);
INSERT INTO "core_event" VALUES(16,16,'2026-12-25 19:00:56.468418','message','First, a test that shows the bug.','{"role": "coder"}',1);
INSERT INTO "core_event" VALUES(17,17,'2026-12-25 19:00:56.758263','tool','apply_edit test_bills.py','{"result": "Edited test_bills.py.\n    11\t    assert split_bill(900, 3) == [300, 300, 300]\n    12\t\n    13\t\n    14\tdef test_no_cent_is_lost_on_an_uneven_bill():\n    15\t    assert split_bill(1000, 3) == [334, 333, 333]\n    16\t\n    17\t\n    18\tdef test_somebody_has_to_pay():\n    19\t    with pytest.raises(ValueError):\n    20\t        split_bill(900, 0)", "is_error": false, "role": "coder", "tool": "apply_edit", "arguments": {"path": "test_bills.py", "old": "def test_somebody_has_to_pay():", "new": "def test_no_cent_is_lost_on_an_uneven_bill():\n    assert split_bill(1000, 3) == [334, 333, 333]\n\n\ndef test_somebody_has_to_pay():"}}',1);
INSERT INTO "core_event" VALUES(18,18,'2026-12-25 19:01:07.543110','output','[1m============================= test session starts ==============================[0m
platform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0
rootdir: /forgeai/work/project
collected 3 items

test_bills.py [32m.[0m[32m.[0m[32m.[0m[32m                                                        [100%][0m

[32m============================== [32m[1m3 passed[0m[32m in 0.51s[0m[32m ===============================[0m
','{"label": "The base"}',1);
INSERT INTO "core_event" VALUES(19,19,'2026-12-25 19:01:08.604475','tests','The base: 3 passed, 0 failed, 0 skipped in 10.1 s.','{"label": "The base", "seconds": 10.103, "passed": 3, "failed": 0, "skipped": 0}',1);
INSERT INTO "core_event" VALUES(20,20,'2026-12-25 19:01:11.238929','output','[1m============================= test session starts ==============================[0m
platform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0
rootdir: /forgeai/work/project
collected 4 items

test_bills.py ','{"label": "The coder''s test run"}',1);
INSERT INTO "core_event" VALUES(21,21,'2026-12-25 19:01:12.191537','output','[32m.[0m[32m.[0m[31mF[0m[32m.[0m[31m                                                       [100%][0m

=================================== FAILURES ===================================
[31m[1m____________________ test_no_cent_is_lost_on_an_uneven_bill ____________________[0m

    def test_no_cent_is_lost_on_an_uneven_bill():
>       assert split_bill(1000, 3) == [334, 333, 333]
[1m[31mE       assert [333, 333, 333] == [334, 333, 333][0m
[1m[31mE         [0m
[1m[31mE         At index 0 diff: 333 != 334[0m
[1m[31mE         Use -v to get more diff[0m

[1m[31mtest_bills.py[0m:15: AssertionError
[36m[1m=========================== short test summary info ============================[0m
[31mFAILED[0m test_bills.py::[1mtest_no_cent_is_lost_on_an_uneven_bill[0m - assert [333, 333, 333] == [334, 333, 333]
[31m========================= [31m[1m1 failed[0m, [32m3 passed[0m[31m in 1.40s[0m[31m ==========================[0m
','{"label": "The coder''s test run"}',1);
INSERT INTO "core_event" VALUES(22,22,'2026-12-25 19:01:12.214906','tests','The coder''s test run: 3 passed, 1 failed, 0 skipped in 10.9 s.','{"label": "The coder''s test run", "seconds": 10.904, "passed": 3, "failed": 1, "skipped": 0}',1);
INSERT INTO "core_event" VALUES(23,23,'2026-12-25 19:01:12.285164','tool','run_tests','{"result": "3 passed, 1 failed, 0 skipped in 10.9 s.\n\nFAILED test_bills.py::test_no_cent_is_lost_on_an_uneven_bill\nassert [333, 333, 333] == [334, 333, 333]\n  \n  At index 0 diff: 333 != 334\n  Use -v to get more diff\ntest_bills.py:15: assert split_bill(1000, 3) == [334, 333, 333]", "is_error": false, "role": "coder", "tool": "run_tests", "arguments": {}}',1);
INSERT INTO "core_event" VALUES(24,24,'2026-12-25 19:01:12.633210','message','Now the fix.','{"role": "coder"}',1);
INSERT INTO "core_event" VALUES(25,25,'2026-12-25 19:01:12.941333','tool','apply_edit bills.py','{"result": "Edited bills.py.\n     9\t    \"\"\"What each person pays.\"\"\"\n    10\t    if people < 1:\n    11\t        raise ValueError(\"somebody has to pay\")\n    12\t    share, left_over = divmod(total, people)\n    13\t    return [share + 1] * left_over + [share] * (people - left_over)", "is_error": false, "role": "coder", "tool": "apply_edit", "arguments": {"path": "bills.py", "old": "    return [total // people] * people", "new": "    share, left_over = divmod(total, people)\n    return [share + 1] * left_over + [share] * (people - left_over)"}}',1);
INSERT INTO "core_event" VALUES(26,26,'2026-12-25 19:01:19.142167','output','[1m============================= test session starts ==============================[0m
platform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0
rootdir: /forgeai/work/project
collected 4 items

test_bills.py [32m.[0m[32m.[0m[32m.[0m[32m.[0m[32m                                                       [100%][0m

[32m============================== [32m[1m4 passed[0m[32m in 0.18s[0m[32m ===============================[0m
','{"label": "The coder''s test run"}',1);
INSERT INTO "core_event" VALUES(27,27,'2026-12-25 19:01:19.180126','tests','The coder''s test run: 4 passed, 0 failed, 0 skipped in 5.8 s.','{"label": "The coder''s test run", "seconds": 5.769, "passed": 4, "failed": 0, "skipped": 0}',1);
INSERT INTO "core_event" VALUES(28,28,'2026-12-25 19:01:19.211153','tool','run_tests','{"result": "4 passed, 0 failed, 0 skipped in 5.8 s.", "is_error": false, "role": "coder", "tool": "run_tests", "arguments": {}}',1);
INSERT INTO "core_event" VALUES(29,29,'2026-12-25 19:01:19.491298','tool','finish','{"result": "Submitted.", "is_error": false, "role": "coder", "tool": "finish", "arguments": {"summary": "Keep every cent when splitting a bill\n\nsplit_bill dropped the remainder of the division, so the shares could add up to less than the bill. The left-over cents now go to the first people, one each. A new test covers an uneven bill."}}',1);
INSERT INTO "core_event" VALUES(30,30,'2026-12-25 19:01:19.555080','state','Verifying','{"state": "verifying", "reason": ""}',1);
INSERT INTO "core_event" VALUES(31,31,'2026-12-25 19:01:30.480510','output','[1m============================= test session starts ==============================[0m
platform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0
rootdir: /forgeai/work/project
collected 4 items

test_bills.py [32m.[0m[32m.[0m[32m.[0m[32m.[0m[32m                                                       [100%][0m

[32m============================== [32m[1m4 passed[0m[32m in 0.65s[0m[32m ===============================[0m
','{"label": "The change"}',1);
INSERT INTO "core_event" VALUES(32,32,'2026-12-25 19:01:31.542775','tests','The change: 4 passed, 0 failed, 0 skipped in 11.0 s.','{"label": "The change", "seconds": 10.982, "passed": 4, "failed": 0, "skipped": 0}',1);
INSERT INTO "core_event" VALUES(33,33,'2026-12-25 19:01:32.432756','output','[1m============================= test session starts ==============================[0m
platform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0
rootdir: /forgeai/work/project
collected 4 items

test_bills.py ','{"label": "The change''s tests on the base''s code"}',1);
INSERT INTO "core_event" VALUES(34,34,'2026-12-25 19:01:35.881633','output','[32m.[0m[32m.[0m[31mF[0m[32m.[0m[31m                                                       [100%][0m

=================================== FAILURES ===================================
[31m[1m____________________ test_no_cent_is_lost_on_an_uneven_bill ____________________[0m

    def test_no_cent_is_lost_on_an_uneven_bill():
>       assert split_bill(1000, 3) == [334, 333, 333]
[1m[31mE       assert [333, 333, 333] == [334, 333, 333][0m
[1m[31mE         [0m
[1m[31mE         At index 0 diff: 333 != 334[0m
[1m[31mE         Use -v to get more diff[0m

[1m[31mtest_bills.py[0m:15: AssertionError
[36m[1m=========================== short test summary info ============================[0m
[31mFAILED[0m test_bills.py::[1mtest_no_cent_is_lost_on_an_uneven_bill[0m - assert [333, 333, 333] == [334, 333, 333]
[31m========================= [31m[1m1 failed[0m, [32m3 passed[0m[31m in 3.42s[0m[31m ==========================[0m
','{"label": "The change''s tests on the base''s code"}',1);
INSERT INTO "core_event" VALUES(35,35,'2026-12-25 19:01:35.930929','tests','The change''s tests on the base''s code: 3 passed, 1 failed, 0 skipped in 15.0 s.','{"label": "The change''s tests on the base''s code", "seconds": 15.008, "passed": 3, "failed": 1, "skipped": 0}',1);
INSERT INTO "core_event" VALUES(36,36,'2026-12-25 19:01:37.967354','output','[1m============================= test session starts ==============================[0m
platform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0
rootdir: /forgeai/work/project
collected 4 items

test_bills.py ','{"label": "The change''s tests on the base''s code, again"}',1);
INSERT INTO "core_event" VALUES(37,37,'2026-12-25 19:01:38.615500','output','[1m============================= test session starts ==============================[0m
platform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0
rootdir: /forgeai/work/project
collected 3 items

test_bills.py [32m.[0m[32m.[0m[32m.[0m[32m                                                        [100%][0m

[32m============================== [32m[1m3 passed[0m[32m in 0.20s[0m[32m ===============================[0m
','{"label": "The base''s tests on the change"}',1);
INSERT INTO "core_event" VALUES(38,38,'2026-12-25 19:01:38.709342','tests','The base''s tests on the change: 3 passed, 0 failed, 0 skipped in 11.6 s.','{"label": "The base''s tests on the change", "seconds": 11.581, "passed": 3, "failed": 0, "skipped": 0}',1);
INSERT INTO "core_event" VALUES(39,39,'2026-12-25 19:01:39.111603','output','[32m.[0m[32m.[0m[31mF[0m[32m.[0m[31m                                                       [100%][0m

=================================== FAILURES ===================================
[31m[1m____________________ test_no_cent_is_lost_on_an_uneven_bill ____________________[0m

    def test_no_cent_is_lost_on_an_uneven_bill():
>       assert split_bill(1000, 3) == [334, 333, 333]
[1m[31mE       assert [333, 333, 333] == [334, 333, 333][0m
[1m[31mE         [0m
[1m[31mE         At index 0 diff: 333 != 334[0m
[1m[31mE         Use -v to get more diff[0m

[1m[31mtest_bills.py[0m:15: AssertionError
[36m[1m=========================== short test summary info ============================[0m
[31mFAILED[0m test_bills.py::[1mtest_no_cent_is_lost_on_an_uneven_bill[0m - assert [333, 333, 333] == [334, 333, 333]
[31m========================= [31m[1m1 failed[0m, [32m3 passed[0m[31m in 1.59s[0m[31m ==========================[0m
','{"label": "The change''s tests on the base''s code, again"}',1);
INSERT INTO "core_event" VALUES(40,40,'2026-12-25 19:01:39.559481','tests','The change''s tests on the base''s code, again: 3 passed, 1 failed, 0 skipped in 13.4 s.','{"label": "The change''s tests on the base''s code, again", "seconds": 13.418, "passed": 3, "failed": 1, "skipped": 0}',1);
INSERT INTO "core_event" VALUES(41,41,'2026-12-25 19:01:39.682099','progress','Verdict: proven. 1 test fails on the base''s code and passes on the change.','{}',1);
INSERT INTO "core_event" VALUES(42,42,'2026-12-25 19:01:39.698585','state','Reviewing','{"state": "reviewing", "reason": ""}',1);
INSERT INTO "core_event" VALUES(43,43,'2026-12-25 19:01:40.468561','tool','submit_review','{"result": "Submitted.", "is_error": false, "role": "reviewer", "tool": "submit_review", "arguments": {"verdict": "approve", "notes": "A scripted review, the same every time. The evidence is measured, so judge by that and the diff."}}',1);
INSERT INTO "core_event" VALUES(44,44,'2026-12-25 19:01:40.822666','state','Awaiting approval','{"state": "awaiting_publish_approval", "reason": ""}',1);
CREATE TABLE "core_installation" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "key" varchar(16) NOT NULL);
INSERT INTO "core_installation" VALUES(1,'509c71a6ff9d06f3');
CREATE TABLE "core_job" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "kind" varchar(32) NOT NULL, "question" text NOT NULL CHECK ((JSON_VALID("question") OR "question" IS NULL)), "status" varchar(16) NOT NULL, "answer" text NOT NULL CHECK ((JSON_VALID("answer") OR "answer" IS NULL)), "created_at" datetime NOT NULL);
CREATE TABLE "core_measurement" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "project" varchar(40) NOT NULL, "tree" varchar(64) NOT NULL, "result" text NOT NULL CHECK ((JSON_VALID("result") OR "result" IS NULL)), "fingerprint" varchar(64) NOT NULL, "at" datetime NOT NULL, "run_id" bigint NOT NULL REFERENCES "core_run" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_measurement" UNIQUE ("run_id", "project", "tree"));
INSERT INTO "core_measurement" VALUES(1,'','6a2d5641900d3f3566fcd42318a99ccdab7074ec','{"tree": "6a2d5641900d3f3566fcd42318a99ccdab7074ec", "command": "pytest", "ending": "exited", "exit_code": 0, "seconds": 10.103, "output": "============================= test session starts ==============================\nplatform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0\nrootdir: /forgeai/work/project\ncollected 3 items\n\ntest_bills.py ...                                                        [100%]\n\n============================== 3 passed in 0.51s ===============================\n", "cases": {"test_bills.py::test_a_tip_is_rounded_to_the_nearest_cent": {"outcome": "passed", "message": "", "file": "test_bills.py"}, "test_bills.py::test_an_even_bill_is_split_evenly": {"outcome": "passed", "message": "", "file": "test_bills.py"}, "test_bills.py::test_somebody_has_to_pay": {"outcome": "passed", "message": "", "file": "test_bills.py"}}, "per_test": true, "report_problem": "", "withheld": [], "driver": "docker", "image": "forgeai-sandbox:bookworm-1", "notes": [], "peak_memory_mb": 42, "peak_pids": 7}','9da38bc75c683e5c4bb83eacea885a15c4739e9e1406c5d5f7fbcfdafe9c29d7','2026-12-25 19:01:08.539354',1);
INSERT INTO "core_measurement" VALUES(2,'','a324c4640ea07b669ee5aa08475677ef7f9b3cc8','{"tree": "a324c4640ea07b669ee5aa08475677ef7f9b3cc8", "command": "pytest", "ending": "exited", "exit_code": 0, "seconds": 10.982, "output": "============================= test session starts ==============================\nplatform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0\nrootdir: /forgeai/work/project\ncollected 4 items\n\ntest_bills.py ....                                                       [100%]\n\n============================== 4 passed in 0.65s ===============================\n", "cases": {"test_bills.py::test_a_tip_is_rounded_to_the_nearest_cent": {"outcome": "passed", "message": "", "file": "test_bills.py"}, "test_bills.py::test_an_even_bill_is_split_evenly": {"outcome": "passed", "message": "", "file": "test_bills.py"}, "test_bills.py::test_no_cent_is_lost_on_an_uneven_bill": {"outcome": "passed", "message": "", "file": "test_bills.py"}, "test_bills.py::test_somebody_has_to_pay": {"outcome": "passed", "message": "", "file": "test_bills.py"}}, "per_test": true, "report_problem": "", "withheld": [], "driver": "docker", "image": "forgeai-sandbox:bookworm-1", "notes": [], "peak_memory_mb": 42, "peak_pids": 7}','','2026-12-25 19:01:31.530151',1);
INSERT INTO "core_measurement" VALUES(3,'','0ae2f383b3341139f88c319d784be410d83a82da','{"tree": "0ae2f383b3341139f88c319d784be410d83a82da", "command": "pytest", "ending": "exited", "exit_code": 1, "seconds": 15.008, "output": "============================= test session starts ==============================\nplatform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0\nrootdir: /forgeai/work/project\ncollected 4 items\n\ntest_bills.py ..F.                                                       [100%]\n\n=================================== FAILURES ===================================\n____________________ test_no_cent_is_lost_on_an_uneven_bill ____________________\n\n    def test_no_cent_is_lost_on_an_uneven_bill():\n>       assert split_bill(1000, 3) == [334, 333, 333]\nE       assert [333, 333, 333] == [334, 333, 333]\nE         \nE         At index 0 diff: 333 != 334\nE         Use -v to get more diff\n\ntest_bills.py:15: AssertionError\n=========================== short test summary info ============================\nFAILED test_bills.py::test_no_cent_is_lost_on_an_uneven_bill - assert [333, 333, 333] == [334, 333, 333]\n========================= 1 failed, 3 passed in 3.42s ==========================\n", "cases": {"test_bills.py::test_a_tip_is_rounded_to_the_nearest_cent": {"outcome": "passed", "message": "", "file": "test_bills.py"}, "test_bills.py::test_an_even_bill_is_split_evenly": {"outcome": "passed", "message": "", "file": "test_bills.py"}, "test_bills.py::test_no_cent_is_lost_on_an_uneven_bill": {"outcome": "failed", "message": "assert [333, 333, 333] == [334, 333, 333]\n  \n  At index 0 diff: 333 != 334\n  Use -v to get more diff\ntest_bills.py:15: assert split_bill(1000, 3) == [334, 333, 333]", "file": "test_bills.py"}, "test_bills.py::test_somebody_has_to_pay": {"outcome": "passed", "message": "", "file": "test_bills.py"}}, "per_test": true, "report_problem": "", "withheld": [], "driver": "docker", "image": "forgeai-sandbox:bookworm-1", "notes": [], "peak_memory_mb": 42, "peak_pids": 7}','','2026-12-25 19:01:35.923318',1);
INSERT INTO "core_measurement" VALUES(4,'','c794d7c51e776a7932c2915e8ca5d0ef19bb121f','{"tree": "c794d7c51e776a7932c2915e8ca5d0ef19bb121f", "command": "pytest", "ending": "exited", "exit_code": 0, "seconds": 11.581, "output": "============================= test session starts ==============================\nplatform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0\nrootdir: /forgeai/work/project\ncollected 3 items\n\ntest_bills.py ...                                                        [100%]\n\n============================== 3 passed in 0.20s ===============================\n", "cases": {"test_bills.py::test_a_tip_is_rounded_to_the_nearest_cent": {"outcome": "passed", "message": "", "file": "test_bills.py"}, "test_bills.py::test_an_even_bill_is_split_evenly": {"outcome": "passed", "message": "", "file": "test_bills.py"}, "test_bills.py::test_somebody_has_to_pay": {"outcome": "passed", "message": "", "file": "test_bills.py"}}, "per_test": true, "report_problem": "", "withheld": [], "driver": "docker", "image": "forgeai-sandbox:bookworm-1", "notes": [], "peak_memory_mb": 43, "peak_pids": 7}','','2026-12-25 19:01:38.688285',1);
INSERT INTO "core_measurement" VALUES(5,'','1437fe59d3f6f1e2786221c9e1a376aaefc26669d1a4f0f3b073a47f08c08e1a','{"tree": "0ae2f383b3341139f88c319d784be410d83a82da", "command": "pytest", "ending": "exited", "exit_code": 1, "seconds": 13.418, "output": "============================= test session starts ==============================\nplatform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0\nrootdir: /forgeai/work/project\ncollected 4 items\n\ntest_bills.py ..F.                                                       [100%]\n\n=================================== FAILURES ===================================\n____________________ test_no_cent_is_lost_on_an_uneven_bill ____________________\n\n    def test_no_cent_is_lost_on_an_uneven_bill():\n>       assert split_bill(1000, 3) == [334, 333, 333]\nE       assert [333, 333, 333] == [334, 333, 333]\nE         \nE         At index 0 diff: 333 != 334\nE         Use -v to get more diff\n\ntest_bills.py:15: AssertionError\n=========================== short test summary info ============================\nFAILED test_bills.py::test_no_cent_is_lost_on_an_uneven_bill - assert [333, 333, 333] == [334, 333, 333]\n========================= 1 failed, 3 passed in 1.59s ==========================\n", "cases": {"test_bills.py::test_a_tip_is_rounded_to_the_nearest_cent": {"outcome": "passed", "message": "", "file": "test_bills.py"}, "test_bills.py::test_an_even_bill_is_split_evenly": {"outcome": "passed", "message": "", "file": "test_bills.py"}, "test_bills.py::test_no_cent_is_lost_on_an_uneven_bill": {"outcome": "failed", "message": "assert [333, 333, 333] == [334, 333, 333]\n  \n  At index 0 diff: 333 != 334\n  Use -v to get more diff\ntest_bills.py:15: assert split_bill(1000, 3) == [334, 333, 333]", "file": "test_bills.py"}, "test_bills.py::test_somebody_has_to_pay": {"outcome": "passed", "message": "", "file": "test_bills.py"}}, "per_test": true, "report_problem": "", "withheld": [], "driver": "docker", "image": "forgeai-sandbox:bookworm-1", "notes": [], "peak_memory_mb": 43, "peak_pids": 7}','','2026-12-25 19:01:39.538043',1);
CREATE TABLE "core_message" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "author" varchar(150) NOT NULL, "text" text NOT NULL, "at" datetime NOT NULL, "delivered_to" varchar(32) NOT NULL, "run_id" bigint NOT NULL REFERENCES "core_run" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "core_question" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "role" varchar(16) NOT NULL, "call_id" text NOT NULL, "text" text NOT NULL, "answer" text NOT NULL, "answered_by" varchar(150) NOT NULL, "run_id" bigint NOT NULL REFERENCES "core_run" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "core_revision" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "number" integer NOT NULL, "commit" varchar(64) NOT NULL, "parent" varchar(64) NOT NULL, "tree" varchar(64) NOT NULL, "message" text NOT NULL, "author_name" varchar(200) NOT NULL, "author_email" varchar(254) NOT NULL, "timestamp" bigint NOT NULL, "source" varchar(1000) NOT NULL, "base" varchar(255) NOT NULL, "branch" varchar(255) NOT NULL, "title" varchar(250) NOT NULL, "body" text NOT NULL, "summary" text NOT NULL, "diff" BLOB NOT NULL, "evidence" text NOT NULL CHECK ((JSON_VALID("evidence") OR "evidence" IS NULL)), "verdict" varchar(16) NOT NULL, "flags" text NOT NULL CHECK ((JSON_VALID("flags") OR "flags" IS NULL)), "review_verdict" varchar(32) NOT NULL, "review_notes" text NOT NULL, "created_at" datetime NOT NULL, "run_id" bigint NOT NULL REFERENCES "core_run" ("id") DEFERRABLE INITIALLY DEFERRED, "tests_waived" bool NOT NULL, "credited_to" text NOT NULL CHECK ((JSON_VALID("credited_to") OR "credited_to" IS NULL)), "edited_text" text NOT NULL, "text_by" varchar(150) NOT NULL, "title_by" varchar(150) NOT NULL, CONSTRAINT "one_revision_number" UNIQUE ("run_id", "number"));
INSERT INTO "core_revision" VALUES(1,1,'660f9c78b31c0c9e7fdbac631f3604c858fca7a1','274170b74a81d5087cf073e05cd3243bbee15e27','a324c4640ea07b669ee5aa08475677ef7f9b3cc8','Keep every cent when splitting a bill

split_bill dropped the remainder of the division, so the shares could
add up to less than the bill. The left-over cents now go to the first
people, one each. A new test covers an uneven bill.

ForgeAI-Run: 1
','ForgeAI','noreply@forgeai.invalid',1798225300,'/tmp/released/forgeai-data/sample/split-bill.git','main','forgeai/1-splitting-a-bill-loses-cents-ccb0','Keep every cent when splitting a bill','## Summary

In the words of a scripted model:

```text
Keep every cent when splitting a bill

split_bill dropped the remainder of the division, so the shares could add up to less than the bill.
The left-over cents now go to the first people, one each. A new test covers an uneven bill.
```

## Evidence

**Verdict: proven.** 1 test fails on the base''s code and passes on the change.

| Tests | Passed | Failed | Skipped |
|---|--:|--:|--:|
| The base | 3 | 0 | 0 |
| The change | 4 | 0 | 0 |
| The change''s tests on the base''s code | 3 | 1 | 0 |
| The base''s tests on the change | 3 | 0 | 0 |
| The change''s tests on the base''s code, again | 3 | 1 | 0 |

Measured in fresh containers with no network, by `pytest`, on tree a324c4640ea07b669ee5aa08475677ef7f9b3cc8.

Fail on the base''s code and pass on the change:

- `test_bills.py::test_no_cent_is_lost_on_an_uneven_bill`

## Task

```text
Splitting a bill loses cents

split_bill(1000, 3) gives [333, 333, 333], which adds up to 999. The shares must add up to the total
and differ by at most one cent.
```

---

ForgeAI run 1, commit 660f9c78b31c0c9e7fdbac631f3604c858fca7a1.

Requested by `ann`.','Keep every cent when splitting a bill

split_bill dropped the remainder of the division, so the shares could add up to less than the bill. The left-over cents now go to the first people, one each. A new test covers an uneven bill.',X'64696666202D2D67697420612F62696C6C732E707920622F62696C6C732E70790A696E64657820653836646438372E2E36663566643866203130303634340A2D2D2D20612F62696C6C732E70790A2B2B2B20622F62696C6C732E70790A4040202D392C34202B392C35204040206465662073706C69745F62696C6C28746F74616C3A20696E742C2070656F706C653A20696E7429202D3E206C6973745B696E745D3A0A202020202022222257686174206561636820706572736F6E20706179732E2222220A202020202069662070656F706C65203C20313A0A20202020202020202072616973652056616C75654572726F722822736F6D65626F64792068617320746F2070617922290A2D2020202072657475726E205B746F74616C202F2F2070656F706C655D202A2070656F706C650A2B2020202073686172652C206C6566745F6F766572203D206469766D6F6428746F74616C2C2070656F706C65290A2B2020202072657475726E205B7368617265202B20315D202A206C6566745F6F766572202B205B73686172655D202A202870656F706C65202D206C6566745F6F766572290A64696666202D2D67697420612F746573745F62696C6C732E707920622F746573745F62696C6C732E70790A696E64657820663866363862612E2E66356431383661203130303634340A2D2D2D20612F746573745F62696C6C732E70790A2B2B2B20622F746573745F62696C6C732E70790A4040202D31312C36202B31312C31302040402064656620746573745F616E5F6576656E5F62696C6C5F69735F73706C69745F6576656E6C7928293A0A20202020206173736572742073706C69745F62696C6C283930302C203329203D3D205B3330302C203330302C203330305D0A200A200A2B64656620746573745F6E6F5F63656E745F69735F6C6F73745F6F6E5F616E5F756E6576656E5F62696C6C28293A0A2B202020206173736572742073706C69745F62696C6C28313030302C203329203D3D205B3333342C203333332C203333335D0A2B0A2B0A2064656620746573745F736F6D65626F64795F6861735F746F5F70617928293A0A202020202077697468207079746573742E7261697365732856616C75654572726F72293A0A20202020202020202073706C69745F62696C6C283930302C2030290A','{"verdict": "proven", "explanation": "1 test fails on the base''s code and passes on the change.", "flags": [], "tree": "a324c4640ea07b669ee5aa08475677ef7f9b3cc8", "base_commit": "274170b74a81d5087cf073e05cd3243bbee15e27", "files": [{"path": "bills.py", "status": "modified"}, {"path": "test_bills.py", "status": "modified"}], "test_command": "pytest", "install_command": "pip install pytest", "driver": "docker", "image": "forgeai-sandbox:bookworm-1", "per_test": true, "measurements": [{"project": "", "purpose": "base", "tree": "6a2d5641900d3f3566fcd42318a99ccdab7074ec", "ending": "exited", "exit_code": 0, "seconds": 10.1, "passed": 3, "failed": 0, "skipped": 0, "problem": "", "output": "============================= test session starts ==============================\nplatform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0\nrootdir: /forgeai/work/project\ncollected 3 items\n\ntest_bills.py ...                                                        [100%]\n\n============================== 3 passed in 0.51s ===============================\n", "is_rerun": false}, {"project": "", "purpose": "change", "tree": "a324c4640ea07b669ee5aa08475677ef7f9b3cc8", "ending": "exited", "exit_code": 0, "seconds": 10.98, "passed": 4, "failed": 0, "skipped": 0, "problem": "", "output": "============================= test session starts ==============================\nplatform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0\nrootdir: /forgeai/work/project\ncollected 4 items\n\ntest_bills.py ....                                                       [100%]\n\n============================== 4 passed in 0.65s ===============================\n", "is_rerun": false}, {"project": "", "purpose": "new_tests_on_base", "tree": "0ae2f383b3341139f88c319d784be410d83a82da", "ending": "exited", "exit_code": 1, "seconds": 15.01, "passed": 3, "failed": 1, "skipped": 0, "problem": "", "output": "============================= test session starts ==============================\nplatform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0\nrootdir: /forgeai/work/project\ncollected 4 items\n\ntest_bills.py ..F.                                                       [100%]\n\n=================================== FAILURES ===================================\n____________________ test_no_cent_is_lost_on_an_uneven_bill ____________________\n\n    def test_no_cent_is_lost_on_an_uneven_bill():\n>       assert split_bill(1000, 3) == [334, 333, 333]\nE       assert [333, 333, 333] == [334, 333, 333]\nE         \nE         At index 0 diff: 333 != 334\nE         Use -v to get more diff\n\ntest_bills.py:15: AssertionError\n=========================== short test summary info ============================\nFAILED test_bills.py::test_no_cent_is_lost_on_an_uneven_bill - assert [333, 333, 333] == [334, 333, 333]\n========================= 1 failed, 3 passed in 3.42s ==========================\n", "is_rerun": false}, {"project": "", "purpose": "base_tests_on_change", "tree": "c794d7c51e776a7932c2915e8ca5d0ef19bb121f", "ending": "exited", "exit_code": 0, "seconds": 11.58, "passed": 3, "failed": 0, "skipped": 0, "problem": "", "output": "============================= test session starts ==============================\nplatform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0\nrootdir: /forgeai/work/project\ncollected 3 items\n\ntest_bills.py ...                                                        [100%]\n\n============================== 3 passed in 0.20s ===============================\n", "is_rerun": false}], "reruns": [{"project": "", "purpose": "new_tests_on_base", "tree": "0ae2f383b3341139f88c319d784be410d83a82da", "ending": "exited", "exit_code": 1, "seconds": 13.42, "passed": 3, "failed": 1, "skipped": 0, "problem": "", "output": "============================= test session starts ==============================\nplatform linux -- Python 3.11.2, pytest-9.2.0, pluggy-1.7.0\nrootdir: /forgeai/work/project\ncollected 4 items\n\ntest_bills.py ..F.                                                       [100%]\n\n=================================== FAILURES ===================================\n____________________ test_no_cent_is_lost_on_an_uneven_bill ____________________\n\n    def test_no_cent_is_lost_on_an_uneven_bill():\n>       assert split_bill(1000, 3) == [334, 333, 333]\nE       assert [333, 333, 333] == [334, 333, 333]\nE         \nE         At index 0 diff: 333 != 334\nE         Use -v to get more diff\n\ntest_bills.py:15: AssertionError\n=========================== short test summary info ============================\nFAILED test_bills.py::test_no_cent_is_lost_on_an_uneven_bill - assert [333, 333, 333] == [334, 333, 333]\n========================= 1 failed, 3 passed in 1.59s ==========================\n", "is_rerun": true}], "checks": [], "tests": {"fixed": [{"id": "test_bills.py::test_no_cent_is_lost_on_an_uneven_bill", "detail": ""}], "newly_failing": [], "already_failing": [], "added": [{"id": "test_bills.py::test_no_cent_is_lost_on_an_uneven_bill", "detail": ""}], "removed": [], "newly_skipped": [], "flaky": []}, "projects_not_run": [], "withheld": [], "notes": [], "tests_waived": false}','proven','[]','approve','A scripted review, the same every time. The evidence is measured, so judge by that and the diff.','2026-12-25 19:01:40.599146',1,0,'[]','','','');
CREATE TABLE "core_run" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "key" varchar(16) NOT NULL UNIQUE, "kind" varchar(16) NOT NULL, "task" text NOT NULL, "model" varchar(200) NOT NULL, "base" varchar(255) NOT NULL, "plan_approval" bool NOT NULL, "created_at" datetime NOT NULL, "state" varchar(32) NOT NULL, "state_since" datetime NOT NULL, "reason" text NOT NULL, "left_state" varchar(32) NOT NULL, "resume_at" datetime NULL, "stage" integer NOT NULL, "lease" varchar(32) NOT NULL, "lease_expires_at" datetime NULL, "woken_at" datetime NOT NULL, "outages" integer NOT NULL, "lost_workers" integer NOT NULL, "base_commit" varchar(64) NOT NULL, "projects" text NOT NULL CHECK ((JSON_VALID("projects") OR "projects" IS NULL)), "offers_commands" bool NOT NULL, "tree" varchar(64) NOT NULL, "plan" text NOT NULL, "summary" text NOT NULL, "feedback" text NULL CHECK ((JSON_VALID("feedback") OR "feedback" IS NULL)), "evidence" text NULL CHECK ((JSON_VALID("evidence") OR "evidence" IS NULL)), "setup_report" text NULL CHECK ((JSON_VALID("setup_report") OR "setup_report" IS NULL)), "budget_id" bigint NOT NULL UNIQUE REFERENCES "budgets_budget" ("id") DEFERRABLE INITIALLY DEFERRED, "owner_id" bigint NOT NULL REFERENCES "accounts_user" ("id") DEFERRABLE INITIALLY DEFERRED, "repository_id" bigint NOT NULL REFERENCES "repos_repository" ("id") DEFERRABLE INITIALLY DEFERRED, "revision_id" bigint NULL UNIQUE REFERENCES "core_revision" ("id") DEFERRABLE INITIALLY DEFERRED, "model_is_chosen" bool NOT NULL, "role_models" text NOT NULL CHECK ((JSON_VALID("role_models") OR "role_models" IS NULL)), "pull_request_url" varchar(1000) NOT NULL);
INSERT INTO "core_run" VALUES(1,'ccb0f5bb4cf4360a','change','Splitting a bill loses cents

split_bill(1000, 3) gives [333, 333, 333], which adds up to 999. The shares must add up to the total and differ by at most one cent.','scripted:sample','main',0,'2026-12-25 18:58:43.744141','awaiting_publish_approval','2026-12-25 19:01:40.820312','','',NULL,6,'',NULL,'2026-12-25 18:58:43.744207',0,0,'274170b74a81d5087cf073e05cd3243bbee15e27','[{"name": "", "paths": [], "recipe": {"toolchain": "python", "test_command": "pytest", "install_command": "pip install pytest", "install_configured": false, "report": "pytest", "limits": {"memory_mb": 2048, "cpus": 2.0, "pids": 512, "seconds": 600, "output_bytes": 65536, "disk_mb": 1024, "install_seconds": 1200, "install_disk_mb": 10240}, "manifests": [], "version": "", "python": {"build": "no", "manager": "pip", "lock": "", "extras": [], "groups": [], "requirements": [], "requirement_files": [], "dependencies": [], "pytest": true, "unittest_start": "", "tools": []}, "details": {}, "image": {"name": "", "language": "python", "versions": "", "asked_in": ""}, "folder": "", "build_command": "", "lint_command": "", "environment": {}, "services": []}, "has_tests": true, "declared_no_tests": false, "docs_paths": []}]',0,'a324c4640ea07b669ee5aa08475677ef7f9b3cc8','split_bill in bills.py divides with // and drops the remainder.

1. Add a test to test_bills.py: 1000 cents between 3 people.
2. Give one of the left-over cents to each of the first people.','Keep every cent when splitting a bill

split_bill dropped the remainder of the division, so the shares could add up to less than the bill. The left-over cents now go to the first people, one each. A new test covers an uneven bill.',NULL,NULL,NULL,1,1,1,1,1,'{}','');
CREATE TABLE "core_turn" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "conversation" varchar(32) NOT NULL, "number" integer NOT NULL, "stage" integer NOT NULL, "body" text NOT NULL, "outcome" text NULL CHECK ((JSON_VALID("outcome") OR "outcome" IS NULL)), "run_id" bigint NOT NULL REFERENCES "core_run" ("id") DEFERRABLE INITIALLY DEFERRED, "notes" text NOT NULL CHECK ((JSON_VALID("notes") OR "notes" IS NULL)), CONSTRAINT "one_turn_number" UNIQUE ("run_id", "conversation", "number"));
INSERT INTO "core_turn" VALUES(1,'planner',0,2,'{"role": "user", "results": [], "text": "A map of the repository:\n<untrusted>\n3 files. A folder shows its count of files, a long file its size.\n./: README.md, bills.py, test_bills.py\n</untrusted>\n\nThe task:\n<untrusted>\nSplitting a bill loses cents\n\nsplit_bill(1000, 3) gives [333, 333, 333], which adds up to 999. The shares must add up to the total and differ by at most one cent.\n</untrusted>\n\nRead what you need, then call `submit_plan`.", "images": []}',NULL,1,'{}');
INSERT INTO "core_turn" VALUES(2,'planner',1,2,'{"role": "assistant", "text": "", "calls": [{"id": "scripted_0_0", "name": "grep_search", "arguments": "{\"pattern\": \"split_bill\"}"}, {"id": "scripted_0_1", "name": "read_file", "arguments": "{\"path\": \"bills.py\"}"}], "stop": "tool_use", "usage": {"input_tokens": 0, "output_tokens": 0, "cache_read_tokens": 0, "cache_write_tokens": 0}, "blocks": [], "model": "scripted:sample"}',NULL,1,'{"preamble": "f0bb5e648025db7d"}');
INSERT INTO "core_turn" VALUES(3,'planner',2,2,'{"role": "user", "results": [{"call_id": "scripted_0_0", "content": "<untrusted>\nbills.py:8:def split_bill(total: int, people: int) -> list[int]:\ntest_bills.py:3:from bills import add_tip, split_bill\ntest_bills.py:11:    assert split_bill(900, 3) == [300, 300, 300]\ntest_bills.py:16:        split_bill(900, 0)\n</untrusted>", "is_error": false}, {"call_id": "scripted_0_1", "content": "<untrusted>\n     1\t\"\"\"Splitting a bill. All amounts are whole cents.\"\"\"\n     2\t\n     3\t\n     4\tdef add_tip(total: int, percent: int) -> int:\n     5\t    return total + (total * percent + 50) // 100\n     6\t\n     7\t\n     8\tdef split_bill(total: int, people: int) -> list[int]:\n     9\t    \"\"\"What each person pays.\"\"\"\n    10\t    if people < 1:\n    11\t        raise ValueError(\"somebody has to pay\")\n    12\t    return [total // people] * people\n</untrusted>", "is_error": false}], "text": "", "images": []}',NULL,1,'{}');
INSERT INTO "core_turn" VALUES(4,'planner',3,2,'{"role": "assistant", "text": "", "calls": [{"id": "scripted_1_0", "name": "submit_plan", "arguments": "{\"plan\": \"split_bill in bills.py divides with // and drops the remainder.\\n\\n1. Add a test to test_bills.py: 1000 cents between 3 people.\\n2. Give one of the left-over cents to each of the first people.\"}"}], "stop": "tool_use", "usage": {"input_tokens": 0, "output_tokens": 0, "cache_read_tokens": 0, "cache_write_tokens": 0}, "blocks": [], "model": "scripted:sample"}',NULL,1,'{"preamble": "f0bb5e648025db7d"}');
INSERT INTO "core_turn" VALUES(5,'planner',4,2,'{"role": "user", "results": [{"call_id": "scripted_1_0", "content": "Submitted.", "is_error": false}], "text": "", "images": []}','{"plan": "split_bill in bills.py divides with // and drops the remainder.\n\n1. Add a test to test_bills.py: 1000 cents between 3 people.\n2. Give one of the left-over cents to each of the first people."}',1,'{"keep": "You submitted this plan:\n<untrusted>\nsplit_bill in bills.py divides with // and drops the remainder.\n\n1. Add a test to test_bills.py: 1000 cents between 3 people.\n2. Give one of the left-over cents to each of the first people.\n</untrusted>"}');
INSERT INTO "core_turn" VALUES(6,'coder',0,3,'{"role": "user", "results": [], "text": "A map of the repository:\n<untrusted>\n3 files. A folder shows its count of files, a long file its size.\n./: README.md, bills.py, test_bills.py\n</untrusted>\n\nThe task:\n<untrusted>\nSplitting a bill loses cents\n\nsplit_bill(1000, 3) gives [333, 333, 333], which adds up to 999. The shares must add up to the total and differ by at most one cent.\n</untrusted>\n\nThe planner''s plan:\n<untrusted>\nsplit_bill in bills.py divides with // and drops the remainder.\n\n1. Add a test to test_bills.py: 1000 cents between 3 people.\n2. Give one of the left-over cents to each of the first people.\n</untrusted>\n\nThe tests before any change:\n<untrusted>\npytest\nStill running.\n</untrusted>", "images": []}',NULL,1,'{}');
INSERT INTO "core_turn" VALUES(7,'coder',1,3,'{"role": "assistant", "text": "", "calls": [{"id": "scripted_0_0", "name": "read_file", "arguments": "{\"path\": \"test_bills.py\"}"}], "stop": "tool_use", "usage": {"input_tokens": 0, "output_tokens": 0, "cache_read_tokens": 0, "cache_write_tokens": 0}, "blocks": [], "model": "scripted:sample"}',NULL,1,'{"preamble": "244e34b954730fbc"}');
INSERT INTO "core_turn" VALUES(8,'coder',2,3,'{"role": "user", "results": [{"call_id": "scripted_0_0", "content": "<untrusted>\n     1\timport pytest\n     2\t\n     3\tfrom bills import add_tip, split_bill\n     4\t\n     5\t\n     6\tdef test_a_tip_is_rounded_to_the_nearest_cent():\n     7\t    assert add_tip(1005, 10) == 1106\n     8\t\n     9\t\n    10\tdef test_an_even_bill_is_split_evenly():\n    11\t    assert split_bill(900, 3) == [300, 300, 300]\n    12\t\n    13\t\n    14\tdef test_somebody_has_to_pay():\n    15\t    with pytest.raises(ValueError):\n    16\t        split_bill(900, 0)\n</untrusted>", "is_error": false}], "text": "", "images": []}',NULL,1,'{}');
INSERT INTO "core_turn" VALUES(9,'coder',3,3,'{"role": "assistant", "text": "First, a test that shows the bug.", "calls": [{"id": "scripted_1_0", "name": "apply_edit", "arguments": "{\"path\": \"test_bills.py\", \"old\": \"def test_somebody_has_to_pay():\", \"new\": \"def test_no_cent_is_lost_on_an_uneven_bill():\\n    assert split_bill(1000, 3) == [334, 333, 333]\\n\\n\\ndef test_somebody_has_to_pay():\"}"}, {"id": "scripted_1_1", "name": "run_tests", "arguments": "{}"}], "stop": "tool_use", "usage": {"input_tokens": 0, "output_tokens": 0, "cache_read_tokens": 0, "cache_write_tokens": 0}, "blocks": [], "model": "scripted:sample"}',NULL,1,'{"preamble": "244e34b954730fbc"}');
INSERT INTO "core_turn" VALUES(10,'coder',4,3,'{"role": "user", "results": [{"call_id": "scripted_1_0", "content": "<untrusted>\nEdited test_bills.py.\n    11\t    assert split_bill(900, 3) == [300, 300, 300]\n    12\t\n    13\t\n    14\tdef test_no_cent_is_lost_on_an_uneven_bill():\n    15\t    assert split_bill(1000, 3) == [334, 333, 333]\n    16\t\n    17\t\n    18\tdef test_somebody_has_to_pay():\n    19\t    with pytest.raises(ValueError):\n    20\t        split_bill(900, 0)\n</untrusted>", "is_error": false}, {"call_id": "scripted_1_1", "content": "<untrusted>\n3 passed, 1 failed, 0 skipped in 10.9 s.\n\nFAILED test_bills.py::test_no_cent_is_lost_on_an_uneven_bill\nassert [333, 333, 333] == [334, 333, 333]\n  \n  At index 0 diff: 333 != 334\n  Use -v to get more diff\ntest_bills.py:15: assert split_bill(1000, 3) == [334, 333, 333]\n</untrusted>", "is_error": false}], "text": "", "images": []}',NULL,1,'{}');
INSERT INTO "core_turn" VALUES(11,'coder',5,3,'{"role": "assistant", "text": "Now the fix.", "calls": [{"id": "scripted_2_0", "name": "apply_edit", "arguments": "{\"path\": \"bills.py\", \"old\": \"    return [total // people] * people\", \"new\": \"    share, left_over = divmod(total, people)\\n    return [share + 1] * left_over + [share] * (people - left_over)\"}"}, {"id": "scripted_2_1", "name": "run_tests", "arguments": "{}"}], "stop": "tool_use", "usage": {"input_tokens": 0, "output_tokens": 0, "cache_read_tokens": 0, "cache_write_tokens": 0}, "blocks": [], "model": "scripted:sample"}',NULL,1,'{"preamble": "244e34b954730fbc"}');
INSERT INTO "core_turn" VALUES(12,'coder',6,3,'{"role": "user", "results": [{"call_id": "scripted_2_0", "content": "<untrusted>\nEdited bills.py.\n     9\t    \"\"\"What each person pays.\"\"\"\n    10\t    if people < 1:\n    11\t        raise ValueError(\"somebody has to pay\")\n    12\t    share, left_over = divmod(total, people)\n    13\t    return [share + 1] * left_over + [share] * (people - left_over)\n</untrusted>", "is_error": false}, {"call_id": "scripted_2_1", "content": "<untrusted>\n4 passed, 0 failed, 0 skipped in 5.8 s.\n</untrusted>", "is_error": false}], "text": "", "images": []}',NULL,1,'{}');
INSERT INTO "core_turn" VALUES(13,'coder',7,3,'{"role": "assistant", "text": "", "calls": [{"id": "scripted_3_0", "name": "finish", "arguments": "{\"summary\": \"Keep every cent when splitting a bill\\n\\nsplit_bill dropped the remainder of the division, so the shares could add up to less than the bill. The left-over cents now go to the first people, one each. A new test covers an uneven bill.\"}"}], "stop": "tool_use", "usage": {"input_tokens": 0, "output_tokens": 0, "cache_read_tokens": 0, "cache_write_tokens": 0}, "blocks": [], "model": "scripted:sample"}',NULL,1,'{"preamble": "244e34b954730fbc"}');
INSERT INTO "core_turn" VALUES(14,'coder',8,3,'{"role": "user", "results": [{"call_id": "scripted_3_0", "content": "Submitted.", "is_error": false}], "text": "", "images": []}','{"summary": "Keep every cent when splitting a bill\n\nsplit_bill dropped the remainder of the division, so the shares could add up to less than the bill. The left-over cents now go to the first people, one each. A new test covers an uneven bill."}',1,'{}');
INSERT INTO "core_turn" VALUES(15,'reviewer-5',0,5,'{"role": "user", "results": [], "text": "A map of the repository:\n<untrusted>\n3 files. A folder shows its count of files, a long file its size.\n./: README.md, bills.py, test_bills.py\n</untrusted>\n\nThe task:\n<untrusted>\nSplitting a bill loses cents\n\nsplit_bill(1000, 3) gives [333, 333, 333], which adds up to 999. The shares must add up to the total and differ by at most one cent.\n</untrusted>\n\nThe diff:\n<untrusted>\ndiff --git a/bills.py b/bills.py\nindex e86dd87..6f5fd8f 100644\n--- a/bills.py\n+++ b/bills.py\n@@ -9,4 +9,5 @@ def split_bill(total: int, people: int) -> list[int]:\n     \"\"\"What each person pays.\"\"\"\n     if people < 1:\n         raise ValueError(\"somebody has to pay\")\n-    return [total // people] * people\n+    share, left_over = divmod(total, people)\n+    return [share + 1] * left_over + [share] * (people - left_over)\ndiff --git a/test_bills.py b/test_bills.py\nindex f8f68ba..f5d186a 100644\n--- a/test_bills.py\n+++ b/test_bills.py\n@@ -11,6 +11,10 @@ def test_an_even_bill_is_split_evenly():\n     assert split_bill(900, 3) == [300, 300, 300]\n \n \n+def test_no_cent_is_lost_on_an_uneven_bill():\n+    assert split_bill(1000, 3) == [334, 333, 333]\n+\n+\n def test_somebody_has_to_pay():\n     with pytest.raises(ValueError):\n         split_bill(900, 0)\n\n</untrusted>\n\nThe measured evidence:\n<untrusted>\nVerdict: proven. 1 test fails on the base''s code and passes on the change.\n\nFail on the base''s code and pass on the change (1):\n- test_bills.py::test_no_cent_is_lost_on_an_uneven_bill\n\nThe base: 3 passed, 0 failed, 0 skipped.\nThe change: 4 passed, 0 failed, 0 skipped.\nThe change''s tests on the base''s code: 3 passed, 1 failed, 0 skipped.\nThe base''s tests on the change: 3 passed, 0 failed, 0 skipped.\nThe change''s tests on the base''s code, again: 3 passed, 1 failed, 0 skipped.\n</untrusted>\n\nReview the change, then call `submit_review`.", "images": []}',NULL,1,'{}');
INSERT INTO "core_turn" VALUES(16,'reviewer-5',1,5,'{"role": "assistant", "text": "", "calls": [{"id": "scripted_0_0", "name": "submit_review", "arguments": "{\"verdict\": \"approve\", \"notes\": \"A scripted review, the same every time. The evidence is measured, so judge by that and the diff.\"}"}], "stop": "tool_use", "usage": {"input_tokens": 0, "output_tokens": 0, "cache_read_tokens": 0, "cache_write_tokens": 0}, "blocks": [], "model": "scripted:sample"}',NULL,1,'{"preamble": "b0f37f18b1147e64"}');
INSERT INTO "core_turn" VALUES(17,'reviewer-5',2,5,'{"role": "user", "results": [{"call_id": "scripted_0_0", "content": "Submitted.", "is_error": false}], "text": "", "images": []}','{"verdict": "approve", "notes": "A scripted review, the same every time. The evidence is measured, so judge by that and the diff."}',1,'{}');
CREATE TABLE "core_worker" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(200) NOT NULL UNIQUE, "seen_at" datetime NOT NULL, "model" varchar(200) NOT NULL, "providers" text NOT NULL CHECK ((JSON_VALID("providers") OR "providers" IS NULL)), "forge_urls" text NOT NULL CHECK ((JSON_VALID("forge_urls") OR "forge_urls" IS NULL)), "local_repo_roots" text NOT NULL CHECK ((JSON_VALID("local_repo_roots") OR "local_repo_roots" IS NULL)), "secret_digests" text NOT NULL CHECK ((JSON_VALID("secret_digests") OR "secret_digests" IS NULL)), "sandbox_driver" varchar(16) NOT NULL, "sandbox_problem" text NOT NULL);
CREATE TABLE "django_content_type" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app_label" varchar(100) NOT NULL, "model" varchar(100) NOT NULL);
INSERT INTO "django_content_type" VALUES(1,'auth','permission');
INSERT INTO "django_content_type" VALUES(2,'auth','group');
INSERT INTO "django_content_type" VALUES(3,'contenttypes','contenttype');
INSERT INTO "django_content_type" VALUES(4,'sessions','session');
INSERT INTO "django_content_type" VALUES(5,'accounts','user');
INSERT INTO "django_content_type" VALUES(6,'accounts','apitoken');
INSERT INTO "django_content_type" VALUES(7,'accounts','onetimelink');
INSERT INTO "django_content_type" VALUES(8,'accounts','accesssettings');
INSERT INTO "django_content_type" VALUES(9,'accounts','tally');
INSERT INTO "django_content_type" VALUES(10,'accounts','oidcidentity');
INSERT INTO "django_content_type" VALUES(11,'audit','auditentry');
INSERT INTO "django_content_type" VALUES(12,'budgets','budget');
INSERT INTO "django_content_type" VALUES(13,'budgets','price');
INSERT INTO "django_content_type" VALUES(14,'budgets','call');
INSERT INTO "django_content_type" VALUES(15,'budgets','limit');
INSERT INTO "django_content_type" VALUES(16,'repos','repository');
INSERT INTO "django_content_type" VALUES(17,'repos','grant');
INSERT INTO "django_content_type" VALUES(18,'core','installation');
INSERT INTO "django_content_type" VALUES(19,'core','job');
INSERT INTO "django_content_type" VALUES(20,'core','revision');
INSERT INTO "django_content_type" VALUES(21,'core','worker');
INSERT INTO "django_content_type" VALUES(22,'core','run');
INSERT INTO "django_content_type" VALUES(23,'core','measurement');
INSERT INTO "django_content_type" VALUES(24,'core','event');
INSERT INTO "django_content_type" VALUES(25,'core','commandrequest');
INSERT INTO "django_content_type" VALUES(26,'core','changedfile');
INSERT INTO "django_content_type" VALUES(27,'core','turn');
INSERT INTO "django_content_type" VALUES(28,'core','approval');
INSERT INTO "django_content_type" VALUES(29,'core','attachment');
INSERT INTO "django_content_type" VALUES(30,'core','message');
INSERT INTO "django_content_type" VALUES(31,'core','question');
INSERT INTO "django_content_type" VALUES(32,'core','amendment');
INSERT INTO "django_content_type" VALUES(33,'reviews','linecomment');
INSERT INTO "django_content_type" VALUES(34,'reviews','treefile');
INSERT INTO "django_content_type" VALUES(35,'reviews','blob');
INSERT INTO "django_content_type" VALUES(36,'reviews','viewedmark');
INSERT INTO "django_content_type" VALUES(37,'notices','occasion');
INSERT INTO "django_content_type" VALUES(38,'notices','notice');
INSERT INTO "django_content_type" VALUES(39,'account','emailaddress');
INSERT INTO "django_content_type" VALUES(40,'account','emailconfirmation');
INSERT INTO "django_content_type" VALUES(41,'mfa','authenticator');
INSERT INTO "django_content_type" VALUES(42,'socialaccount','socialaccount');
INSERT INTO "django_content_type" VALUES(43,'socialaccount','socialapp');
INSERT INTO "django_content_type" VALUES(44,'socialaccount','socialtoken');
INSERT INTO "django_content_type" VALUES(45,'axes','accessattempt');
INSERT INTO "django_content_type" VALUES(46,'axes','accesslog');
INSERT INTO "django_content_type" VALUES(47,'axes','accessfailurelog');
INSERT INTO "django_content_type" VALUES(48,'axes','accessattemptexpiration');
CREATE TABLE "django_migrations" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app" varchar(255) NOT NULL, "name" varchar(255) NOT NULL, "applied" datetime NOT NULL);
INSERT INTO "django_migrations" VALUES(1,'contenttypes','0001_initial','2026-12-25 18:57:39.662228');
INSERT INTO "django_migrations" VALUES(2,'contenttypes','0002_remove_content_type_name','2026-12-25 18:57:39.695365');
INSERT INTO "django_migrations" VALUES(3,'auth','0001_initial','2026-12-25 18:57:39.751585');
INSERT INTO "django_migrations" VALUES(4,'auth','0002_alter_permission_name_max_length','2026-12-25 18:57:39.778571');
INSERT INTO "django_migrations" VALUES(5,'auth','0003_alter_user_email_max_length','2026-12-25 18:57:39.803529');
INSERT INTO "django_migrations" VALUES(6,'auth','0004_alter_user_username_opts','2026-12-25 18:57:39.819085');
INSERT INTO "django_migrations" VALUES(7,'auth','0005_alter_user_last_login_null','2026-12-25 18:57:39.834621');
INSERT INTO "django_migrations" VALUES(8,'auth','0006_require_contenttypes_0002','2026-12-25 18:57:39.835496');
INSERT INTO "django_migrations" VALUES(9,'auth','0007_alter_validators_add_error_messages','2026-12-25 18:57:39.855467');
INSERT INTO "django_migrations" VALUES(10,'auth','0008_alter_user_username_max_length','2026-12-25 18:57:39.889435');
INSERT INTO "django_migrations" VALUES(11,'auth','0009_alter_user_last_name_max_length','2026-12-25 18:57:39.909412');
INSERT INTO "django_migrations" VALUES(12,'auth','0010_alter_group_name_max_length','2026-12-25 18:57:39.938803');
INSERT INTO "django_migrations" VALUES(13,'auth','0011_update_proxy_permissions','2026-12-25 18:57:39.965878');
INSERT INTO "django_migrations" VALUES(14,'auth','0012_alter_user_first_name_max_length','2026-12-25 18:57:39.984479');
INSERT INTO "django_migrations" VALUES(15,'accounts','0001_initial','2026-12-25 18:57:40.108638');
INSERT INTO "django_migrations" VALUES(16,'account','0001_initial','2026-12-25 18:57:40.224799');
INSERT INTO "django_migrations" VALUES(17,'account','0002_email_max_length','2026-12-25 18:57:40.276702');
INSERT INTO "django_migrations" VALUES(18,'account','0003_alter_emailaddress_create_unique_verified_email','2026-12-25 18:57:40.364225');
INSERT INTO "django_migrations" VALUES(19,'account','0004_alter_emailaddress_drop_unique_email','2026-12-25 18:57:40.455298');
INSERT INTO "django_migrations" VALUES(20,'account','0005_emailaddress_idx_upper_email','2026-12-25 18:57:40.527077');
INSERT INTO "django_migrations" VALUES(21,'account','0006_emailaddress_lower','2026-12-25 18:57:40.566925');
INSERT INTO "django_migrations" VALUES(22,'account','0007_emailaddress_idx_email','2026-12-25 18:57:40.638297');
INSERT INTO "django_migrations" VALUES(23,'account','0008_emailaddress_unique_primary_email_fixup','2026-12-25 18:57:40.681310');
INSERT INTO "django_migrations" VALUES(24,'account','0009_emailaddress_unique_primary_email','2026-12-25 18:57:40.718305');
INSERT INTO "django_migrations" VALUES(25,'accounts','0002_second_factors_scopes_and_limits','2026-12-25 18:57:41.111347');
INSERT INTO "django_migrations" VALUES(26,'audit','0001_initial','2026-12-25 18:57:41.135479');
INSERT INTO "django_migrations" VALUES(27,'audit','0002_chain','2026-12-25 18:57:41.421665');
INSERT INTO "django_migrations" VALUES(28,'axes','0001_initial','2026-12-25 18:57:41.431256');
INSERT INTO "django_migrations" VALUES(29,'axes','0002_auto_20151217_2044','2026-12-25 18:57:41.645636');
INSERT INTO "django_migrations" VALUES(30,'axes','0003_auto_20160322_0929','2026-12-25 18:57:41.704790');
INSERT INTO "django_migrations" VALUES(31,'axes','0004_auto_20181024_1538','2026-12-25 18:57:41.799085');
INSERT INTO "django_migrations" VALUES(32,'axes','0005_remove_accessattempt_trusted','2026-12-25 18:57:41.841938');
INSERT INTO "django_migrations" VALUES(33,'axes','0006_remove_accesslog_trusted','2026-12-25 18:57:41.880655');
INSERT INTO "django_migrations" VALUES(34,'axes','0007_alter_accessattempt_unique_together','2026-12-25 18:57:41.987345');
INSERT INTO "django_migrations" VALUES(35,'axes','0008_accessfailurelog','2026-12-25 18:57:42.008456');
INSERT INTO "django_migrations" VALUES(36,'axes','0009_add_session_hash','2026-12-25 18:57:42.029957');
INSERT INTO "django_migrations" VALUES(37,'axes','0010_accessattemptexpiration','2026-12-25 18:57:42.047409');
INSERT INTO "django_migrations" VALUES(38,'repos','0001_initial','2026-12-25 18:57:42.150714');
INSERT INTO "django_migrations" VALUES(39,'budgets','0001_initial','2026-12-25 18:57:42.163903');
INSERT INTO "django_migrations" VALUES(40,'core','0001_initial','2026-12-25 18:57:43.526531');
INSERT INTO "django_migrations" VALUES(41,'budgets','0002_ledger_caps_and_prices','2026-12-25 18:57:43.608245');
INSERT INTO "django_migrations" VALUES(42,'budgets','0003_spend_of_earlier_runs','2026-12-25 18:57:43.786828');
INSERT INTO "django_migrations" VALUES(43,'core','0002_conversation_rows','2026-12-25 18:57:45.007096');
INSERT INTO "django_migrations" VALUES(44,'core','0003_find_by_pull_request','2026-12-25 18:57:45.185279');
INSERT INTO "django_migrations" VALUES(45,'core','0004_inbox_indexes','2026-12-25 18:57:45.409785');
INSERT INTO "django_migrations" VALUES(46,'core','0005_amendments','2026-12-25 18:57:46.075386');
INSERT INTO "django_migrations" VALUES(47,'core','0006_events_by_kind','2026-12-25 18:57:46.374894');
INSERT INTO "django_migrations" VALUES(48,'mfa','0001_initial','2026-12-25 18:57:46.534096');
INSERT INTO "django_migrations" VALUES(49,'mfa','0002_authenticator_timestamps','2026-12-25 18:57:46.714684');
INSERT INTO "django_migrations" VALUES(50,'mfa','0003_authenticator_type_uniq','2026-12-25 18:57:47.209640');
INSERT INTO "django_migrations" VALUES(51,'notices','0001_initial','2026-12-25 18:57:47.804713');
INSERT INTO "django_migrations" VALUES(52,'repos','0002_waivers','2026-12-25 18:57:47.960637');
INSERT INTO "django_migrations" VALUES(53,'repos','0003_own_rules','2026-12-25 18:57:48.326171');
INSERT INTO "django_migrations" VALUES(54,'reviews','0001_initial','2026-12-25 18:57:49.791193');
INSERT INTO "django_migrations" VALUES(55,'sessions','0001_initial','2026-12-25 18:57:49.840317');
INSERT INTO "django_migrations" VALUES(56,'socialaccount','0001_initial','2026-12-25 18:57:50.920310');
INSERT INTO "django_migrations" VALUES(57,'socialaccount','0002_token_max_lengths','2026-12-25 18:57:51.446838');
INSERT INTO "django_migrations" VALUES(58,'socialaccount','0003_extra_data_default_dict','2026-12-25 18:57:51.654590');
INSERT INTO "django_migrations" VALUES(59,'socialaccount','0004_app_provider_id_settings','2026-12-25 18:57:52.075027');
INSERT INTO "django_migrations" VALUES(60,'socialaccount','0005_socialtoken_nullable_app','2026-12-25 18:57:52.502220');
INSERT INTO "django_migrations" VALUES(61,'socialaccount','0006_alter_socialaccount_extra_data','2026-12-25 18:57:52.740720');
CREATE TABLE "django_session" ("session_key" varchar(40) NOT NULL PRIMARY KEY, "session_data" text NOT NULL, "expire_date" datetime NOT NULL);
CREATE TABLE "mfa_authenticator" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "type" varchar(20) NOT NULL, "data" text NOT NULL CHECK ((JSON_VALID("data") OR "data" IS NULL)), "user_id" bigint NOT NULL REFERENCES "accounts_user" ("id") DEFERRABLE INITIALLY DEFERRED, "created_at" datetime NOT NULL, "last_used_at" datetime NULL);
INSERT INTO "mfa_authenticator" VALUES(1,'totp','{"secret": "gAAAAABrLr2mruxkT0secnP8Srekn-3jEkq99qCzZOyrP0nM3-0DXZtv0rqRfkdw3SRPSpHEvUJEyF-dO_5X_Md5GXkyBArSfg0F6xIRP0achQ9Po41O6chVt0oGTzSN9ZET9J4N0HJF"}',1,'2026-12-25 19:01:58.443260',NULL);
INSERT INTO "mfa_authenticator" VALUES(2,'recovery_codes','{"seed": "gAAAAABrLr2mwraDq4wSSHFdyIpRQ7tVk08GL8OIcboqCMjkMCZTEZ6nLNoqpELGMnP0m2Bq_pfvybTXnHPX51yU0EPrBX-hxi3X21lvezq_bdRVhMMm13kUAXbeeWhHqZc4uFHJOqX7xypG-tAhz0MKwm8a4IQB02o-6C1vh5rY4QW_77R8Na3PwFHFQuknocDcD7STS9fI", "used_mask": 0}',1,'2026-12-25 19:01:58.485500',NULL);
CREATE TABLE "notices_notice" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "attempts" integer NOT NULL, "due_at" datetime NOT NULL, "recipient_id" bigint NULL REFERENCES "accounts_user" ("id") DEFERRABLE INITIALLY DEFERRED, "occasion_id" bigint NOT NULL REFERENCES "notices_occasion" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "notices_occasion" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "since" datetime NOT NULL, "run_id" bigint NOT NULL REFERENCES "core_run" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_occasion" UNIQUE ("run_id", "since"));
CREATE TABLE "repos_grant" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_id" bigint NOT NULL REFERENCES "accounts_user" ("id") DEFERRABLE INITIALLY DEFERRED, "repository_id" bigint NOT NULL REFERENCES "repos_repository" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_grant" UNIQUE ("user_id", "repository_id"));
INSERT INTO "repos_grant" VALUES(1,1,1);
CREATE TABLE "repos_repository" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "kind" varchar(16) NOT NULL, "source" varchar(1000) NOT NULL UNIQUE, "name" varchar(300) NOT NULL, "default_branch" varchar(255) NOT NULL, "project" text NOT NULL CHECK ((JSON_VALID("project") OR "project" IS NULL)), "sub_projects" text NOT NULL CHECK ((JSON_VALID("sub_projects") OR "sub_projects" IS NULL)), "fixtures" text NOT NULL CHECK ((JSON_VALID("fixtures") OR "fixtures" IS NULL)), "command_mode" varchar(16) NOT NULL, "command_prefixes" text NOT NULL CHECK ((JSON_VALID("command_prefixes") OR "command_prefixes" IS NULL)), "plan_approval" bool NOT NULL, "created_at" datetime NOT NULL, "docs_paths" text NOT NULL CHECK ((JSON_VALID("docs_paths") OR "docs_paths" IS NULL)), "no_tests" bool NOT NULL, "approvals_needed" integer NOT NULL, "approver_not_requester" bool NOT NULL, "hidden_paths" text NOT NULL CHECK ((JSON_VALID("hidden_paths") OR "hidden_paths" IS NULL)), "read_only_paths" text NOT NULL CHECK ((JSON_VALID("read_only_paths") OR "read_only_paths" IS NULL)));
INSERT INTO "repos_repository" VALUES(1,'sample','/tmp/released/forgeai-data/sample/split-bill.git','sample/split-bill','main','{}','[]','[]','off','[]',0,'2026-12-25 18:58:43.651157','[]',0,1,0,'[]','[]');
CREATE TABLE "reviews_blob" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "git_id" varchar(64) NOT NULL, "content" BLOB NOT NULL, "encoding" varchar(16) NOT NULL, "line_count" integer NOT NULL, "run_id" bigint NOT NULL REFERENCES "core_run" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_blob_in_a_run" UNIQUE ("run_id", "git_id"));
INSERT INTO "reviews_blob" VALUES(1,'f8f68ba040c1ab158819aed80fd6f059b3e6b462',X'696D706F7274207079746573740A0A66726F6D2062696C6C7320696D706F7274206164645F7469702C2073706C69745F62696C6C0A0A0A64656620746573745F615F7469705F69735F726F756E6465645F746F5F7468655F6E6561726573745F63656E7428293A0A20202020617373657274206164645F74697028313030352C20313029203D3D20313130360A0A0A64656620746573745F616E5F6576656E5F62696C6C5F69735F73706C69745F6576656E6C7928293A0A202020206173736572742073706C69745F62696C6C283930302C203329203D3D205B3330302C203330302C203330305D0A0A0A64656620746573745F736F6D65626F64795F6861735F746F5F70617928293A0A2020202077697468207079746573742E7261697365732856616C75654572726F72293A0A202020202020202073706C69745F62696C6C283930302C2030290A','utf-8',16,1);
INSERT INTO "reviews_blob" VALUES(2,'e86dd87b2aad3f9f0d21bd58b7531f77827aec5e',X'22222253706C697474696E6720612062696C6C2E20416C6C20616D6F756E7473206172652077686F6C652063656E74732E2222220A0A0A646566206164645F74697028746F74616C3A20696E742C2070657263656E743A20696E7429202D3E20696E743A0A2020202072657475726E20746F74616C202B2028746F74616C202A2070657263656E74202B20353029202F2F203130300A0A0A6465662073706C69745F62696C6C28746F74616C3A20696E742C2070656F706C653A20696E7429202D3E206C6973745B696E745D3A0A2020202022222257686174206561636820706572736F6E20706179732E2222220A2020202069662070656F706C65203C20313A0A202020202020202072616973652056616C75654572726F722822736F6D65626F64792068617320746F2070617922290A2020202072657475726E205B746F74616C202F2F2070656F706C655D202A2070656F706C650A','utf-8',12,1);
INSERT INTO "reviews_blob" VALUES(3,'6f5fd8fe53c0a1a771c9d13e5e19cad26c1820a8',X'22222253706C697474696E6720612062696C6C2E20416C6C20616D6F756E7473206172652077686F6C652063656E74732E2222220A0A0A646566206164645F74697028746F74616C3A20696E742C2070657263656E743A20696E7429202D3E20696E743A0A2020202072657475726E20746F74616C202B2028746F74616C202A2070657263656E74202B20353029202F2F203130300A0A0A6465662073706C69745F62696C6C28746F74616C3A20696E742C2070656F706C653A20696E7429202D3E206C6973745B696E745D3A0A2020202022222257686174206561636820706572736F6E20706179732E2222220A2020202069662070656F706C65203C20313A0A202020202020202072616973652056616C75654572726F722822736F6D65626F64792068617320746F2070617922290A2020202073686172652C206C6566745F6F766572203D206469766D6F6428746F74616C2C2070656F706C65290A2020202072657475726E205B7368617265202B20315D202A206C6566745F6F766572202B205B73686172655D202A202870656F706C65202D206C6566745F6F766572290A','utf-8',13,1);
INSERT INTO "reviews_blob" VALUES(4,'f5d186af773ce78112b2b66ced11ee31178c3776',X'696D706F7274207079746573740A0A66726F6D2062696C6C7320696D706F7274206164645F7469702C2073706C69745F62696C6C0A0A0A64656620746573745F615F7469705F69735F726F756E6465645F746F5F7468655F6E6561726573745F63656E7428293A0A20202020617373657274206164645F74697028313030352C20313029203D3D20313130360A0A0A64656620746573745F616E5F6576656E5F62696C6C5F69735F73706C69745F6576656E6C7928293A0A202020206173736572742073706C69745F62696C6C283930302C203329203D3D205B3330302C203330302C203330305D0A0A0A64656620746573745F6E6F5F63656E745F69735F6C6F73745F6F6E5F616E5F756E6576656E5F62696C6C28293A0A202020206173736572742073706C69745F62696C6C28313030302C203329203D3D205B3333342C203333332C203333335D0A0A0A64656620746573745F736F6D65626F64795F6861735F746F5F70617928293A0A2020202077697468207079746573742E7261697365732856616C75654572726F72293A0A202020202020202073706C69745F62696C6C283930302C2030290A','utf-8',20,1);
CREATE TABLE "reviews_linecomment" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "path" text NOT NULL, "side" varchar(3) NOT NULL, "since" integer NOT NULL, "line" integer NOT NULL, "version" varchar(64) NOT NULL, "code" text NOT NULL, "text" text NOT NULL, "created_at" datetime NOT NULL, "sent_at" datetime NULL, "author_id" bigint NOT NULL REFERENCES "accounts_user" ("id") DEFERRABLE INITIALLY DEFERRED, "revision_id" bigint NOT NULL REFERENCES "core_revision" ("id") DEFERRABLE INITIALLY DEFERRED, "run_id" bigint NOT NULL REFERENCES "core_run" ("id") DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "reviews_linecomment" VALUES(1,'bills.py','new',0,9,'96370e0bc0b3f43faab22ffa59ae50e29f4750f6ed029a1aeb05d2014e16cb8c','    """What each person pays."""','Is the remainder shared fairly?','2026-12-25 19:01:41.281000',NULL,1,1,1);
INSERT INTO "reviews_linecomment" VALUES(2,'bills.py','new',0,9,'96370e0bc0b3f43faab22ffa59ae50e29f4750f6ed029a1aeb05d2014e16cb8c','    """What each person pays."""','Größe: 1 € <b>stays text</b>','2026-12-25 19:01:41.499441',NULL,1,1,1);
CREATE TABLE "reviews_treefile" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "parent" varchar(64) NOT NULL, "tree" varchar(64) NOT NULL, "path" BLOB NOT NULL, "old_mode" varchar(6) NOT NULL, "old_id" varchar(64) NOT NULL, "old_size" bigint NOT NULL, "new_mode" varchar(6) NOT NULL, "new_id" varchar(64) NOT NULL, "new_size" bigint NOT NULL, "run_id" bigint NOT NULL REFERENCES "core_run" ("id") DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "reviews_treefile" VALUES(1,'274170b74a81d5087cf073e05cd3243bbee15e27','a324c4640ea07b669ee5aa08475677ef7f9b3cc8',X'62696C6C732E7079','100644','e86dd87b2aad3f9f0d21bd58b7531f77827aec5e',344,'100644','6f5fd8fe53c0a1a771c9d13e5e19cad26c1820a8',419,1);
INSERT INTO "reviews_treefile" VALUES(2,'274170b74a81d5087cf073e05cd3243bbee15e27','a324c4640ea07b669ee5aa08475677ef7f9b3cc8',X'746573745F62696C6C732E7079','100644','f8f68ba040c1ab158819aed80fd6f059b3e6b462',330,'100644','f5d186af773ce78112b2b66ced11ee31178c3776',428,1);
CREATE TABLE "reviews_viewedmark" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "fingerprint" varchar(64) NOT NULL, "person_id" bigint NOT NULL REFERENCES "accounts_user" ("id") DEFERRABLE INITIALLY DEFERRED, "run_id" bigint NOT NULL REFERENCES "core_run" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_viewed_mark" UNIQUE ("run_id", "person_id", "fingerprint"));
CREATE TABLE "socialaccount_socialaccount" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "provider" varchar(200) NOT NULL, "uid" varchar(191) NOT NULL, "last_login" datetime NOT NULL, "date_joined" datetime NOT NULL, "user_id" bigint NOT NULL REFERENCES "accounts_user" ("id") DEFERRABLE INITIALLY DEFERRED, "extra_data" text NOT NULL CHECK ((JSON_VALID("extra_data") OR "extra_data" IS NULL)));
CREATE TABLE "socialaccount_socialapp" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "provider" varchar(30) NOT NULL, "name" varchar(40) NOT NULL, "client_id" varchar(191) NOT NULL, "secret" varchar(191) NOT NULL, "key" varchar(191) NOT NULL, "provider_id" varchar(200) NOT NULL, "settings" text NOT NULL CHECK ((JSON_VALID("settings") OR "settings" IS NULL)));
CREATE TABLE "socialaccount_socialtoken" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "token" text NOT NULL, "token_secret" text NOT NULL, "expires_at" datetime NULL, "account_id" integer NOT NULL REFERENCES "socialaccount_socialaccount" ("id") DEFERRABLE INITIALLY DEFERRED, "app_id" integer NULL REFERENCES "socialaccount_socialapp" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE UNIQUE INDEX "django_content_type_app_label_model_76bd3d3b_uniq" ON "django_content_type" ("app_label", "model");
CREATE UNIQUE INDEX "auth_group_permissions_group_id_permission_id_0cd325b0_uniq" ON "auth_group_permissions" ("group_id", "permission_id");
CREATE INDEX "auth_group_permissions_group_id_b120cbf9" ON "auth_group_permissions" ("group_id");
CREATE INDEX "auth_group_permissions_permission_id_84c5c92e" ON "auth_group_permissions" ("permission_id");
CREATE UNIQUE INDEX "auth_permission_content_type_id_codename_01ab375a_uniq" ON "auth_permission" ("content_type_id", "codename");
CREATE INDEX "auth_permission_content_type_id_2f476e4b" ON "auth_permission" ("content_type_id");
CREATE UNIQUE INDEX "accounts_user_groups_user_id_group_id_59c0b32f_uniq" ON "accounts_user_groups" ("user_id", "group_id");
CREATE INDEX "accounts_user_groups_user_id_52b62117" ON "accounts_user_groups" ("user_id");
CREATE INDEX "accounts_user_groups_group_id_bd11a704" ON "accounts_user_groups" ("group_id");
CREATE UNIQUE INDEX "accounts_user_user_permissions_user_id_permission_id_2ab516c2_uniq" ON "accounts_user_user_permissions" ("user_id", "permission_id");
CREATE INDEX "accounts_user_user_permissions_user_id_e4f0a161" ON "accounts_user_user_permissions" ("user_id");
CREATE INDEX "accounts_user_user_permissions_permission_id_113bb443" ON "accounts_user_user_permissions" ("permission_id");
CREATE INDEX "accounts_onetimelink_user_id_f40ce086" ON "accounts_onetimelink" ("user_id");
CREATE INDEX "account_emailconfirmation_email_address_id_5b7f8c58" ON "account_emailconfirmation" ("email_address_id");
CREATE UNIQUE INDEX "account_emailaddress_user_id_email_987c8728_uniq" ON "account_emailaddress" ("user_id", "email");
CREATE UNIQUE INDEX "unique_verified_email" ON "account_emailaddress" ("email") WHERE "verified";
CREATE INDEX "account_emailaddress_user_id_2c513194" ON "account_emailaddress" ("user_id");
CREATE INDEX "account_emailaddress_email_03be32b2" ON "account_emailaddress" ("email");
CREATE UNIQUE INDEX "unique_primary_email" ON "account_emailaddress" ("user_id", "primary") WHERE "primary";
CREATE INDEX "accounts_tally_expires_at_b79df023" ON "accounts_tally" ("expires_at");
CREATE INDEX "accounts_apitoken_user_id_bbee13e0" ON "accounts_apitoken" ("user_id");
CREATE INDEX "audit_auditentry_run_id_a8b67c86" ON "audit_auditentry" ("run_id");
CREATE INDEX "audit_auditentry_at_09f867ec" ON "audit_auditentry" ("at");
CREATE INDEX "audit_by_action" ON "audit_auditentry" ("action", "id");
CREATE INDEX "audit_by_actor" ON "audit_auditentry" ("actor", "id");
CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit_auditentry BEGIN SELECT RAISE(ABORT, 'The audit log is append-only.'); END;
CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit_auditentry BEGIN SELECT RAISE(ABORT, 'The audit log is append-only.'); END;
CREATE TRIGGER audit_no_replace BEFORE INSERT ON audit_auditentry WHEN EXISTS (SELECT 1 FROM audit_auditentry WHERE id = NEW.id OR number = NEW.number) BEGIN SELECT RAISE(ABORT, 'The audit log is append-only.'); END;
CREATE INDEX "axes_accessattempt_user_agent_ad89678b" ON "axes_accessattempt" ("user_agent");
CREATE INDEX "axes_accessattempt_ip_address_10922d9c" ON "axes_accessattempt" ("ip_address");
CREATE INDEX "axes_accessattempt_username_3f2d4ca0" ON "axes_accessattempt" ("username");
CREATE UNIQUE INDEX "axes_accessattempt_username_ip_address_user_agent_8ea22282_uniq" ON "axes_accessattempt" ("username", "ip_address", "user_agent");
CREATE INDEX "axes_accessfailurelog_user_agent_ea145dda" ON "axes_accessfailurelog" ("user_agent");
CREATE INDEX "axes_accessfailurelog_ip_address_2e9f5a7f" ON "axes_accessfailurelog" ("ip_address");
CREATE INDEX "axes_accessfailurelog_username_a8b7e8a4" ON "axes_accessfailurelog" ("username");
CREATE INDEX "axes_accesslog_user_agent_0e659004" ON "axes_accesslog" ("user_agent");
CREATE INDEX "axes_accesslog_ip_address_86b417e5" ON "axes_accesslog" ("ip_address");
CREATE INDEX "axes_accesslog_username_df93064b" ON "axes_accesslog" ("username");
CREATE INDEX "repos_grant_user_id_d385b403" ON "repos_grant" ("user_id");
CREATE INDEX "repos_grant_repository_id_2b3e2838" ON "repos_grant" ("repository_id");
CREATE INDEX "core_commandrequest_run_id_c44b20de" ON "core_commandrequest" ("run_id");
CREATE INDEX "core_approval_approver_id_9f83f7d8" ON "core_approval" ("approver_id");
CREATE INDEX "core_approval_revision_id_e01bdcfb" ON "core_approval" ("revision_id");
CREATE INDEX "core_measurement_fingerprint_9f4830c4" ON "core_measurement" ("fingerprint");
CREATE INDEX "core_measurement_run_id_ae45e71c" ON "core_measurement" ("run_id");
CREATE INDEX "core_event_run_id_fce0f2d9" ON "core_event" ("run_id");
CREATE INDEX "core_changedfile_run_id_4d4201d7" ON "core_changedfile" ("run_id");
CREATE INDEX "budgets_call_run_id_223db294" ON "budgets_call" ("run_id");
CREATE INDEX "spend_of_month" ON "budgets_call" ("month", "repository_id", "user_id", "status", "cost_usd");
CREATE INDEX "calls_by_status" ON "budgets_call" ("status");
CREATE INDEX "core_turn_run_id_8c355938" ON "core_turn" ("run_id");
CREATE INDEX "core_attachment_run_id_f644d8c9" ON "core_attachment" ("run_id");
CREATE INDEX "core_message_run_id_77e21b2b" ON "core_message" ("run_id");
CREATE INDEX "core_question_run_id_0257d332" ON "core_question" ("run_id");
CREATE INDEX "core_run_state_720b66af" ON "core_run" ("state");
CREATE INDEX "core_run_owner_id_3d45cfa7" ON "core_run" ("owner_id");
CREATE INDEX "core_run_repository_id_9013d8da" ON "core_run" ("repository_id");
CREATE INDEX "core_run_pull_request_url_acfc1d95" ON "core_run" ("pull_request_url");
CREATE INDEX "runs_by_repository_and_state" ON "core_run" ("repository_id", "state", "id");
CREATE INDEX "runs_by_owner_and_state" ON "core_run" ("owner_id", "state", "id");
CREATE INDEX "core_revision_commit_d52da23b" ON "core_revision" ("commit");
CREATE INDEX "core_revision_run_id_876d4c90" ON "core_revision" ("run_id");
CREATE INDEX "core_amendment_author_id_3a4fc558" ON "core_amendment" ("author_id");
CREATE INDEX "core_amendment_based_on_id_faedfd2d" ON "core_amendment" ("based_on_id");
CREATE INDEX "core_amendment_run_id_39ca5b44" ON "core_amendment" ("run_id");
CREATE INDEX "events_by_kind" ON "core_event" ("run_id", "kind", "number");
CREATE INDEX "mfa_authenticator_user_id_0c3a50c0" ON "mfa_authenticator" ("user_id");
CREATE UNIQUE INDEX "unique_authenticator_type" ON "mfa_authenticator" ("user_id", "type") WHERE "type" IN ('totp', 'recovery_codes');
CREATE INDEX "notices_notice_recipient_id_fd0027f8" ON "notices_notice" ("recipient_id");
CREATE INDEX "notices_notice_occasion_id_5cd6eb9d" ON "notices_notice" ("occasion_id");
CREATE INDEX "notices_occasion_since_65db80f3" ON "notices_occasion" ("since");
CREATE INDEX "notices_occasion_run_id_53943699" ON "notices_occasion" ("run_id");
CREATE INDEX "reviews_linecomment_author_id_01095c2a" ON "reviews_linecomment" ("author_id");
CREATE INDEX "reviews_linecomment_revision_id_a0777a99" ON "reviews_linecomment" ("revision_id");
CREATE INDEX "reviews_linecomment_run_id_532b80d3" ON "reviews_linecomment" ("run_id");
CREATE INDEX "reviews_treefile_run_id_3c2073d2" ON "reviews_treefile" ("run_id");
CREATE INDEX "reviews_blob_run_id_c34b3e00" ON "reviews_blob" ("run_id");
CREATE INDEX "reviews_viewedmark_person_id_e4c66b56" ON "reviews_viewedmark" ("person_id");
CREATE INDEX "reviews_viewedmark_run_id_8503bed6" ON "reviews_viewedmark" ("run_id");
CREATE INDEX "django_session_expire_date_a5c62663" ON "django_session" ("expire_date");
CREATE UNIQUE INDEX "socialaccount_socialtoken_app_id_account_id_fca4e0ac_uniq" ON "socialaccount_socialtoken" ("app_id", "account_id");
CREATE INDEX "socialaccount_socialtoken_account_id_951f210e" ON "socialaccount_socialtoken" ("account_id");
CREATE INDEX "socialaccount_socialtoken_app_id_636a42d7" ON "socialaccount_socialtoken" ("app_id");
CREATE UNIQUE INDEX "socialaccount_socialaccount_provider_uid_fc810c6e_uniq" ON "socialaccount_socialaccount" ("provider", "uid");
CREATE INDEX "socialaccount_socialaccount_user_id_8146e70c" ON "socialaccount_socialaccount" ("user_id");
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('django_migrations',61);
INSERT INTO "sqlite_sequence" VALUES('django_content_type',48);
INSERT INTO "sqlite_sequence" VALUES('auth_permission',192);
INSERT INTO "sqlite_sequence" VALUES('auth_group',0);
INSERT INTO "sqlite_sequence" VALUES('account_emailaddress',0);
INSERT INTO "sqlite_sequence" VALUES('accounts_apitoken',1);
INSERT INTO "sqlite_sequence" VALUES('accounts_user',1);
INSERT INTO "sqlite_sequence" VALUES('audit_auditentry',7);
INSERT INTO "sqlite_sequence" VALUES('axes_accessattempt',0);
INSERT INTO "sqlite_sequence" VALUES('axes_accesslog',0);
INSERT INTO "sqlite_sequence" VALUES('core_measurement',5);
INSERT INTO "sqlite_sequence" VALUES('core_event',44);
INSERT INTO "sqlite_sequence" VALUES('core_changedfile',2);
INSERT INTO "sqlite_sequence" VALUES('budgets_budget',1);
INSERT INTO "sqlite_sequence" VALUES('core_turn',17);
INSERT INTO "sqlite_sequence" VALUES('core_run',1);
INSERT INTO "sqlite_sequence" VALUES('core_revision',1);
INSERT INTO "sqlite_sequence" VALUES('mfa_authenticator',2);
INSERT INTO "sqlite_sequence" VALUES('notices_occasion',0);
INSERT INTO "sqlite_sequence" VALUES('repos_repository',1);
INSERT INTO "sqlite_sequence" VALUES('socialaccount_socialapp',0);
INSERT INTO "sqlite_sequence" VALUES('socialaccount_socialtoken',0);
INSERT INTO "sqlite_sequence" VALUES('socialaccount_socialaccount',0);
INSERT INTO "sqlite_sequence" VALUES('core_installation',1);
INSERT INTO "sqlite_sequence" VALUES('core_worker',1);
INSERT INTO "sqlite_sequence" VALUES('accounts_onetimelink',1);
INSERT INTO "sqlite_sequence" VALUES('core_job',1);
INSERT INTO "sqlite_sequence" VALUES('repos_grant',1);
INSERT INTO "sqlite_sequence" VALUES('budgets_call',7);
INSERT INTO "sqlite_sequence" VALUES('reviews_blob',4);
INSERT INTO "sqlite_sequence" VALUES('reviews_treefile',2);
INSERT INTO "sqlite_sequence" VALUES('reviews_linecomment',2);
COMMIT;
