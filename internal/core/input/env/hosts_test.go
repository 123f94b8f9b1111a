package env

import (
	"fmt"
	"testing"
)

func TestTheHostsThatAFileNames(t *testing.T) {
	for content, want := range map[string]string{
		"\ufeffDATABASE_URL=\"postgres://u:p@db.example/app\" # staging\r\n":         "[db.example:5432]",
		"H=db.example\nURL2=mysql://u@${H}:3307/app":                                 "[db.example:3307]",
		"export SMTP_HOST=localhost\nSMTP_PORT=1025":                                 "[localhost:1025]",
		"KAFKA_BROKERS=a.example:9092,b.example:9092":                                "[a.example:9092 b.example:9092]",
		"SEARCH_URL=http://localhost:9200":                                           "[localhost:9200]",
		"APP_URL=http://localhost:8000\nPORT=3000\nAPI=http://127.0.0.1:3000":        "[]",
		"# OLD=https://old.example\nALLOWED_HOSTS=*,caller.example\nNAME=an.example": "[]",
	} {
		if got := fmt.Sprint(Parse([]byte(content)).Hosts()); got != want {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}
