import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlparse

import pytest

import camus
from camus.genes.ensembl import dataset_name, download_orthologs
from helpers import accuracy

TABLE = "".join(f"GENE{i}\tfish{i}\tENSG{i:011d}\tENSDARG{i:011d}\n" for i in range(300)) + "LONELY\t\tENSG9\t\n"


class BioMart(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.queries.append(parse_qs(urlparse(self.path).query)["query"][0])
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.server.answer.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with HTTPServer(("127.0.0.1", 0), BioMart) as server:
        server.queries, server.status, server.answer = [], 200, TABLE + "[success]\n"
        server.url = f"http://127.0.0.1:{server.server_port}/martservice"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_downloads_once_and_matches_genes(server, query, reference):
    query.var_names = [f"fish{i}" for i in range(300)]
    species = {"query_settings": {"species": "Danio rerio"}, "reference_settings": {"species": "human"}}
    for _ in range(2):
        result = camus.annotate(
            query, reference, "cell_type", methods="scibet", orthologs="ensembl", ensembl_url=server.url, **species
        )
        assert accuracy(result.labels["label"], query) > 0.95
    (asked,) = server.queries
    assert "drerio_gene_ensembl" in asked
    assert "hsapiens_homolog_associated_gene_name" in asked


@pytest.mark.parametrize(("status", "answer"), [(200, TABLE), (200, "Query ERROR: no such dataset"), (503, "")])
def test_a_cut_or_failed_answer_is_refused_and_not_cached(server, tmp_path, status, answer):
    server.status, server.answer = status, answer
    with pytest.raises(camus.InputError, match="pass a table to --orthologs"):
        download_orthologs("human", "zebrafish", server.url)
    assert not list(tmp_path.rglob("*.tsv"))


def test_species_are_needed_and_checked(server, query, reference):
    with pytest.raises(camus.InputError, match="--species"):
        camus.annotate(query, reference, "cell_type", orthologs="ensembl", ensembl_url=server.url)
    assert dataset_name("Canis lupus familiaris") == dataset_name("Dog") == "clfamiliaris"
    with pytest.raises(camus.InputError, match="Unknown species"):
        dataset_name("../x")


def test_one_species_ids_are_downloaded_only_when_needed(server, query, reference):
    server.answer = "".join(f"GENE{i}\tENSG{i:011d}\n" for i in range(300)) + "[success]\n"
    settings = {"methods": "scibet", "orthologs": "ensembl", "ensembl_url": server.url}
    settings |= {"query_settings": {"species": "human"}, "reference_settings": {"species": "human"}}
    expected = camus.annotate(query, reference, "cell_type", **settings).labels
    assert not server.queries
    query.var_names = [f"ENSG{i:011d}" for i in range(300)]
    assert camus.annotate(query, reference, "cell_type", **settings).labels["label"].equals(expected["label"])
    assert "homolog" not in server.queries[0]
