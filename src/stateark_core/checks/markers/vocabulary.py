"""The words that placeholders are made of, by language and role. Data only.

Terms are separated by commas and matched without case or punctuation, the longest first. A "+"
stands for each of the language's endings, or none. A term may be listed under several roles.
"""

from enum import IntEnum, auto
from typing import NamedTuple


class Role(IntEnum):
    """What a term contributes to a note."""

    REST = auto()  # points at text that is not shown: "rest of", "existing"
    OTHER = auto()  # may do so, but is as common in headings: "other", "more"
    EARLIER = auto()  # refers to an earlier version or reply: "as before"
    TEXT = auto()  # names the file's own text: "code", "document"
    PART = auto()  # names a part of it: "methods", "sections"
    DATA = auto()  # names a part of it, or else what the program works on: "rows", "settings"
    SAME = auto()  # says that it has not changed
    ALIKE = auto()  # those SAME terms that may just compare two things: "identical"
    OMITTED = auto()  # says that it is not shown
    KEEP = auto()  # asks the reader to carry it over
    BREVITY = auto()  # gives length as the excuse
    ETCETERA = auto()  # asks the reader to extend a pattern
    HERE = auto()  # marks the spot: "goes here"
    YOURS = auto()  # tells the reader to supply what they already have: "your existing"
    FILLER = auto()  # grammar, which counts neither way
    BEHAVIOUR = auto()  # a condition, a reason or an action: the note describes what a program does
    NUMBER = auto()  # digits; has no terms


class Language(NamedTuple):
    """One language's terms."""

    endings: str
    terms: dict[Role, str]


_ENGLISH = Language(
    endings="s",
    terms={
        Role.REST: """rest, remainder, remaining, existing, your existing, your original, your previous, your old,
            everything else, all else, all other, all the other, your other,
            below this point, below this line, above this point, above this line, from here on,
            everything below, everything above, beyond this point""",
        Role.OTHER: """other+, more, additional, further, previous, prior, earlier, original, old,
            preceding, subsequent, similar, many more, lots of""",
        Role.EARLIER: """as before, from before, as previously, as it was, as they were, as earlier,
            previous version+, last version, prior version, earlier version, original version,
            old version, previous draft, last draft, earlier draft, previous message+, last message,
            previous response, previous answer, previous reply, earlier message, previous revision,
            previous turn, original file, the original, previously provided, previously shown,
            provided earlier, shown earlier, defined earlier, last time, you already have, you had,
            already shown, from earlier, previous file""",
        Role.TEXT: """code, implementation+, impl, document, doc, script, content+, logic, body,
            boilerplate, markup, jsx, html, css, stylesheet, template, source, program, readme,
            of the file, of this file, of file, of your file""",
        Role.PART: """method+, function+, class, classes, import+, export+, style+, styling, rule+,
            route+, handler+, helper+, component+, section+, chapter+, paragraph+, prop+, test+,
            definition+, declaration+, statement+, endpoint+, getter+, setter+, constructor+, routine+,
            procedure+, module+, constant+, interface+, struct+, enum+, model+, dependency, dependencies,
            service+, target+, slide+, clause+, article+, appendix, report, setup, hook+, middleware,
            plugin+, listener+, query, queries, schema+, form, layout, translation+, stuff, utilities,
            validation+, initialization, view+, docstring""",
        Role.DATA: """file, line+, entry, entries, item+, row+, record+, field+, value+, setting+, config,
            configuration+, option+, column+, table+, data, text, state, element+, cell+, page+, member+,
            variable+, type+, key+, part+, block+, case+, job+, step+, detail+, property, properties,
            attribute+, parameter+, resource+, output""",
        Role.SAME: """unchanged, unmodified, untouched, unaltered, no change+, without change+,
            not changed, not modified, no modification+, nothing changed, the same, same, identical,
            as is, as it is, as they are, as before, as it was, as they were,
            as previously, intact, did not change,
            didn't change, does not change, doesn't change, hasn't changed, haven't changed,
            do not change, don't change, has not changed, have not changed, won't change, will not change,
            no changes needed, not touched, as above""",
        Role.ALIKE: "the same, same, identical, as above",
        Role.OMITTED: """omitted, omitting, elided, truncated, snip, snipped, abridged, abbreviated,
            left out, not shown, not repeated, not reproduced, skipped for, cut for, removed for,
            shortened, trimmed for, hidden for, collapsed for, cut off here, skipping ahead, continues as,
            continue as, continues unchanged, not included, not listed, not displayed""",
        Role.KEEP: "keep, kept, retain, retained, preserved, leave, paste, remain+, stay+, continue+, reuse",
        Role.BREVITY: """brevity, for space, for length, due to length, length limit+, length constraints,
            space constraints, for conciseness, too long to, to keep this short, to keep it short,
            skipped for brevity, removed for brevity, cut for brevity, trimmed for brevity,
            hidden for brevity, cut for length, removed for length, trimmed for length""",
        Role.ETCETERA: """etc, and so on, and so forth, same pattern, similarly for, repeat for,
            likewise for, continue for, continue with, continued, continues, continue similarly,
            continued in the same way, continues in the same way, continue in the same way""",
        Role.YOURS: "your existing, your original, your previous, your old, paste the, paste your",
        Role.HERE: "here, goes here, go here, would go, would follow, would be here, would continue",
        Role.FILLER: """the, a, an, of, and, or, all, is, are, be, been, has, have, in, on, for, from, to,
            with, as, at, this, these, that, it, its, s, my, our, exactly, completely, entirely, just,
            also, too, left, above, below, through, see, please, note, insert, add, plus, follow+, about,
            will, to save space, for clarity, for readability, needed, required, two, three, four, five,
            your, current, following, before, todo, were, was, any, everything, up, i, ve""",
        Role.BEHAVIOUR: """if, when, whenever, unless, until, while, because, since, so, but, otherwise,
            then, else, only, must, may, can, cannot, could, might, never, always, not, don't, doesn't,
            we, we'll, by, which, whether, than, after, once, except, return, returns, returned, ensure,
            ensures, verify, check, checks, assert, make sure, fixme, xxx, now, still, should, they, into,
            ignore, ignored, skip, remove, delete, drop, read, parse, handle, rest api, at rest,
            same time, same way, e g, i e, though, however, uses, means, need, needs, there, no longer,
            is truncated, are truncated, is left, are left, gets, get, without, via, per, instead""",
    },
)

_GERMAN = Language(
    endings="e en er es em n s",
    terms={
        Role.REST: """rest, restlich+, übrig+, uebrig+, verbleibend+, bestehend+, vorhanden+, bisherig+,
            existierend+, alles andere, alles weitere, rest der datei""",
        Role.OTHER: "weiter+, ander+, vorherig+, vorig+, ursprünglich+, alt+, zusätzlich+, mehr",
        Role.EARLIER: """wie zuvor, wie vorher, wie bisher, wie gehabt, vorherig+ version, vorig+ version,
            letzt+ version, vorherig+ fassung, letzt+ fassung, vorherig+ antwort, im original""",
        Role.TEXT: """code+, quellcode+, quelltext+, implementierung+, dokument+, skript+, inhalt+, logik,
            programm+, html, css, rest der datei""",
        Role.PART: """methode+, funktion+, klasse+, import+, regel+, route+, konfiguration+, abschnitt+,
            kapitel+, absatz, absätze, eigenschaft+, teil+, stil+, komponente+, hilfsfunktion+,
            definition+, fälle, schritt+, paragraph+, bericht+, punkt+, seite+""",
        Role.DATA: """datei, zeile+, eintrag, einträge+, feld+, einstellung+, daten, text+, tabelle+,
            wert+, attribut+""",
        Role.SAME: """unverändert+, unveraendert+, gleich, identisch, keine änderung+, ohne änderung+,
            wie zuvor, wie vorher, wie bisher, wie gehabt, nicht geändert, nicht verändert""",
        Role.ALIKE: "gleich, identisch",
        Role.OMITTED: """ausgelassen, weggelassen, gekürzt, gekuerzt, ausgespart, auslassung,
            nicht gezeigt, nicht wiederholt, nicht dargestellt, nicht aufgeführt, nicht abgedruckt""",
        Role.KEEP: "beibehalten, behalten, bleibt, bleiben, übernehmen, belassen, einfügen",
        Role.BREVITY: "platzgründen, kürze halber, kürze wegen, übersichtlichkeit halber, übersicht halber",
        Role.ETCETERA: "usw, und so weiter, etc, analog",
        Role.HERE: "hier, an dieser stelle",
        Role.FILLER: """der, die, das, des, den, dem, ein+, und, oder, all+, ist, sind, wird, werden,
            wurde+, von, vom, aus, in, im, zu, zur, zum, für, mit, wie, bis, genau, oben, unten, siehe,
            folgt, folgen, kommt, kommen, bitte, bestehen, erhalten, ab, dein+, ihr+""",
        Role.BEHAVIOUR: """wenn, falls, sonst, weil, damit, aber, nur, muss, müssen, darf, kann, können,
            nicht, dann, sobald, bei, beim, dass, wir, nie, immer, kopieren, löschen, prüfen, ob""",
    },
)

_FRENCH = Language(
    endings="e s es",
    terms={
        Role.REST: """le reste, reste du, reste de, reste des, reste, restant+, existant+, suite,
            reste du fichier""",
        Role.OTHER: "autre+, précédent+, ancien+, original+, d'origine, supplémentaire+, suivant+, plus de",
        Role.EARLIER: """comme avant, qu'avant, comme précédemment, que précédemment, comme auparavant,
            version précédente, dernière version, réponse précédente, message précédent, l'original""",
        Role.TEXT: """code, implémentation, document, script, contenu+, logique, corps, html, css,
            reste du fichier""",
        Role.PART: """méthode+, fonction+, classe+, importation+, règle+, chapitre+, paragraphe+,
            propriété+, partie+, composant+, définition+, étape+, rapport, cas, traitement+""",
        Role.DATA: """fichier, ligne+, entrée+, champ+, paramètre+, données, texte, élément+, valeur+,
            attribut+""",
        Role.SAME: """inchangé+, inchange+, identique+, sans changement+, sans modification+,
            pas de changement+, aucun changement, aucune modification, non modifié+, tel quel,
            telle quelle, tels quels, telles quelles, le même, la même, les mêmes, même, pareil+,
            comme avant, comme précédemment, comme auparavant, ne change pas, ne changent pas""",
        Role.ALIKE: "identique+, le même, la même, les mêmes, même, pareil+",
        Role.OMITTED: "omis+, tronqué+, abrégé+, non affiché+, non reproduit+, non répété+, coupé+",
        Role.KEEP: "conserver, conservez, conservé+, garder, gardez, restent, demeure, demeurent, insérer",
        Role.BREVITY: """brièveté, concision, pour abréger, faute de place, gagner de la place,
            pour faire court""",
        Role.ETCETERA: "etc, ainsi de suite, idem pour",
        Role.HERE: "ici",
        Role.FILLER: """le, la, les, l, un, une, du, de, des, d, et, ou, tout+, tous, est, sont, à, au,
            aux, en, dans, pour, par, souci, plus, que, ce, cette, ces, va, voir, ci dessus, exactement,
            comme, votre, vos, actuel""",
        Role.BEHAVIOUR: """si, quand, lorsque, sinon, car, parce, mais, seulement, doit, doivent, peut,
            peuvent, ne, pas, alors, puis, on, nous, jamais, toujours, copier, copie, supprimer, vérifier,
            afin, division""",
    },
)

_SPANISH = Language(
    endings="o a os as s es",
    terms={
        Role.REST: "resto, restante+, existente+, demás, demas",
        Role.OTHER: "otr+, más, anterior+, previ+, original+, adicional+, siguiente+",
        Role.EARLIER: """como antes, que antes, como estaba, como estaban, versión anterior,
            última versión, respuesta anterior, mensaje anterior, al original, el original""",
        Role.TEXT: """código, codigo, implementación, documento, script, contenido+, lógica, cuerpo,
            programa, html, css, del archivo, del fichero""",
        Role.PART: """método+, metodo+, función, funciones, clase+, importaciones, regla+, ruta+, estilo+,
            configuración, configuraciones, sección, secciones, capítulo+, párrafo+, propiedades, parte+,
            componente+, definiciones, paso+, tabla+, prueba+, caso+, informe, cláusula+, apartado+""",
        Role.DATA: """archivo, fichero, línea+, fila+, entrada+, campo+, ajustes, datos, texto, elemento+,
            registro+, valor+, atributo+""",
        Role.SAME: """sin cambio+, sin modificar, sin modificaciones, igual+, idéntic+, mism+, inalterad+,
            intact+, no cambia, no cambian, no hay cambios, como antes, como estaba, como estaban,
            tal cual""",
        Role.ALIKE: "igual+, idéntic+, mism+",
        Role.OMITTED: """omitid+, se omite, se omiten, se omitió, truncad+, recortad+, abreviad+,
            no se muestra, no se muestran, no se repite, no se repiten""",
        Role.KEEP: """mantener, mantén, mantiene, mantienen, conservar, permanece, permanecen, sigue,
            siguen, queda, quedan, continúa""",
        Role.BREVITY: "brevedad, para abreviar, razones de espacio, motivos de espacio, falta de espacio",
        Role.ETCETERA: "etc, así sucesivamente",
        Role.HERE: "aquí, aqui, acá",
        Role.FILLER: """el, la, los, las, lo, un, una, del, de, y, e, o, tod+, es, son, está, están, se,
            a, al, en, para, por, con, que, va, van, iría, ver, arriba, exactamente, como,
            ahorrar espacio, tu, tus, su, actual""",
        Role.BEHAVIOUR: """si, cuando, sino, porque, pero, solo, sólo, debe, deben, puede, pueden, no,
            entonces, luego, nunca, siempre, copiar, copia, copiamos, eliminar, comprobar, división""",
    },
)

_RUSSIAN = Language(
    endings="а я ы и е у ю о ь й ой ый ий ая яя ое ее ые ие ых их ого его ому ом ем ов ей ам ами ах ую ым им",
    terms={
        Role.REST: "остальн+, оставш+, оставшаяся, оставшийся, оставшиеся, существующ+, прежн+, остаток",
        Role.OTHER: "друг+, проч+, предыдущ+, стар+, исходн+, дополнительн+, ещё, еще, далее",
        Role.EARLIER: """как раньше, как прежде, как было, как и раньше, как ранее, что и раньше,
            предыдущ+ версии, прошл+ версии, предыдущ+ ответ+, предыдущего ответа, в оригинале""",
        Role.TEXT: "код+, реализаци+, документ+, скрипт+, содержим+, логик+, тело, разметк+, программ+",
        Role.PART: """метод+, функци+, класс+, импорт+, правил+, маршрут+, стил+, конфигураци+, раздел+,
            глав+, абзац+, свойств+, част+, компонент+, обработчик+, шаг+, таблиц+, тест+, пункт+, блок+""",
        Role.DATA: "файл+, строк+, запис+, пол+, настройк+, настроек, данн+, текст+, элемент+, значени+",
        Role.SAME: """без изменени+, не изменил+, не изменился, не изменилась, не изменились, не меняется,
            не меняются, не менялся, не менялись, неизменн+, прежним, прежними, прежней, тот же, та же,
            то же, те же, так же, таким же, такой же, такие же, как есть, как раньше, как прежде,
            как было, как и раньше, как ранее, идентичн+""",
        Role.ALIKE: "тот же, та же, то же, те же, так же, идентичн+",
        Role.OMITTED: """опущен+, пропущен+, сокращен+, сокращён, обрезан+, не показан+, не приводится,
            не приводятся, опускаем, не повторяю""",
        Role.KEEP: "остаётся, остается, остаются, оставить, оставьте, сохранить, вставьте",
        Role.BREVITY: "краткост+, экономии места",
        Role.ETCETERA: "и т д, и так далее, аналогично, по аналогии",
        Role.HERE: "здесь, тут, сюда",
        Role.FILLER: """и, или, в, во, из, для, с, по, на, к, все, всё, весь, вся, как, см, выше, ниже,
            ради, идёт, ваш+, текущ+""",
        Role.BEHAVIOUR: """если, когда, иначе, потому, чтобы, но, только, должен, должн+, может, могут,
            не, то, при, затем, всегда, никогда, копируем, удаляем, проверяем, делени+""",
    },
)

_JAPANESE = Language(
    endings="",
    terms={
        Role.REST: """残り, 既存, 以下, 以降, 中略, 後略, これ以降, それ以外, 従来,
            ここから下, より下, より上,
            ここから先, ここに元の, ここに既存の, この後, この下, これまでの, 今までの, 以下同様, 以下同文""",
        Role.OTHER: """他, その他, そのほか, ほか, 元の, 前の, 続き, 追加の, これまで, 今まで, 途中, あと,
            現在の, 以下の""",
        Role.EARLIER: """前回, 以前, 前と, 前の版, 前版, 前のバージョン, 先ほど, 先程, 元のまま,
            従来どおり, 従来通り, 元と, 変更前, 既出, 前述""",
        Role.TEXT: """コード, 実装, 文書, ドキュメント, スクリプト, 内容, ロジック, 本文, ソース, 中身,
            記述, 原稿""",
        Role.PART: """処理, 関数, メソッド, クラス, インポート, 定義, ルート, スタイル, ルール, 部分,
            箇所, 章, 節, 条, 項, 手順, セクション, コンポーネント, プロパティ, テスト, テーブル,
            ハンドラ, ハンドラー, ケース, 変数, 定数, 段落, 詳細, エンドポイント""",
        Role.DATA: "ファイル, 設定, 行, 件, 項目, フィールド, データ, 要素, カラム, 値",
        Role.SAME: """変更なし, 変更無し, 変更はなし, 変更がない, 変更はない, 変更ない, 変更ありません,
            変更はありません, 変更不要, 変更しない, 変更せず, 変わらず, 変わりません, 同じ, 同一, 同様,
            そのまま, のまま, 元のまま, 従来どおり, 従来通り, 前回どおり, 前回通り, 修正なし,
            変更していません, 変更されていません, 変わらない, 変わりなし""",
        Role.ALIKE: "同じ, 同一, 同様",
        Role.OMITTED: "省略, 中略, 後略, 前略, 略, 割愛, 省きます",
        Role.KEEP: "維持, 保持, 残す, 残して, 残します, 貼り付け, 流用",
        Role.BREVITY: """長いので, 長いため, 長くなるため, 長くなるので, 紙面の都合, 簡潔にする, 簡潔さ,
            文字数の都合, 文字数制限""",
        Role.ETCETERA: "以下同様, 以下同文, 以下続く, 同様に続く, など",
        Role.YOURS: "ここに元の, ここに既存の",
        Role.HERE: "ここに, ここへ, 入ります, 入る, 続く, 続きます",
        Role.FILLER: """の, は, が, を, に, と, も, で, や, から, まで, おいて, です, ます, します, しています,
            してください, ください, すべて, 全て, 第, ため, なので, ので, もの, ここでは, 版, 使用, 各,
            全く, まったく, および, 上記""",
        Role.BEHAVIOUR: """なら, 場合, とき, 時は, れば, たら, だけ, のみ, しない, ない場合, 必ず,
            省略する, 省略可, 省略時, 省略でき, 省略され, 省略形, 省略記号, 略称, 略語, 戦略, 概略, 簡略,
            攻略, コピー, 削除, 返す, 確認する, 判定, スキップ, 無視, 読む, かどうか, はみ出, 超え""",
    },
)

_CHINESE = Language(
    endings="",
    terms={
        Role.REST: "其余, 其餘, 剩余, 剩餘, 剩下, 余下, 现有, 現有, 原有, 已有, 以下, 后续, 後續",
        Role.OTHER: "其他, 其它, 更多, 原来, 原來, 原始, 原, 前面, 后面, 之前的, 中间, 还有, 另外",
        Role.EARLIER: """之前, 以前, 先前, 上一版, 上个版本, 上一个版本, 上次, 原版, 前文, 同前, 与原来,
            和原来""",
        Role.TEXT: "代码, 代碼, 程式碼, 实现, 實現, 實作, 文档, 脚本, 内容, 內容, 逻辑, 邏輯, 正文",
        Role.PART: """方法, 函数, 函數, 函式, 类, 导入, 定义, 路由, 样式, 樣式, 规则, 部分, 章, 节, 章节,
            条, 条款, 步骤, 组件, 属性, 测试, 用例, 表, 结构, 接口, 变量, 段落, 处理, 模块""",
        Role.DATA: "文件, 配置, 设置, 設定, 行, 项, 字段, 数据, 元素, 值",
        Role.SAME: """不变, 不變, 未变, 未改变, 未修改, 未改动, 无变化, 无改动, 无修改, 无需修改,
            没有变化, 没有改动, 不做修改, 相同, 一样, 一樣, 一致, 同上, 同前, 同上一版, 原样, 原樣, 照旧,
            无需改动, 无需更改, 无变更, 未更改, 未变更, 不用改""",
        Role.ALIKE: "相同, 一样, 一樣, 一致",
        Role.OMITTED: """省略, 略, 略去, 从略, 中略, 下略, 已截断, 不再重复, 不再赘述, 不再列出, 未显示,
            未列出""",
        Role.KEEP: "保持, 保留, 沿用, 维持",
        Role.BREVITY: "篇幅, 为简洁, 为了简洁, 简洁起见",
        Role.ETCETERA: "以此类推, 依此类推, 等等, 类似",
        Role.HERE: "此处, 此處, 这里, 這裡, 在此",
        Role.FILLER: """的, 与, 與, 和, 及, 跟, 同, 都, 均, 所有, 全部, 完全, 了, 是, 在, 为, 已, 第, 个,
            至, 到, 请, 放, 写, 版本, 由于, 限于, 有限, 因, 起见, 你的, 您的""",
        Role.BEHAVIOUR: """如果, 若, 则, 則, 否则, 时, 時, 只, 仅, 必须, 可以, 可省略, 不能, 但, 然后,
            是否, 复制, 删除, 返回, 检查, 确保, 跳过, 忽略, 策略, 战略, 省略号, 略微, 将,
            把, 会, 超出, 溢出, 超过""",
    },
)

_KOREAN = Language(
    endings="",
    terms={
        Role.REST: "나머지, 기존, 이하, 남은, 중략, 후략",
        Role.OTHER: "다른, 기타, 그 외, 추가, 원래, 이전, 이후, 앞의, 중간",
        Role.EARLIER: "이전과, 기존과, 전과, 이전 버전, 이전 답변, 앞서, 원본과",
        Role.TEXT: "코드, 구현, 문서, 스크립트, 내용, 로직, 본문, 소스",
        Role.PART: """메서드, 메소드, 함수, 클래스, 임포트, 정의, 라우트, 스타일, 규칙, 부분, 장, 절, 조,
            단계, 섹션, 컴포넌트, 속성, 테스트, 테이블, 핸들러, 변수, 처리, 조항""",
        Role.DATA: "파일, 설정, 줄, 행, 항목, 필드, 데이터, 요소, 값",
        Role.SAME: """동일, 같음, 같습니다, 같다, 그대로, 변경 없음, 변경 없이, 변경 사항 없음, 수정 없음,
            변동 없음, 변경되지 않""",
        Role.ALIKE: "동일, 같음, 같습니다, 같다",
        Role.OMITTED: "생략, 중략, 후략",
        Role.KEEP: "유지",
        Role.BREVITY: "지면 관계상, 지면상, 간결, 분량상, 길이 관계상, 편의상",
        Role.ETCETERA: "등등, 계속, 같은 방식",
        Role.HERE: "여기에, 여기",
        Role.FILLER: """은, 는, 이, 가, 을, 를, 의, 와, 과, 도, 들, 에, 및, 모두, 모든, 제, 개, 위, 함,
            됨, 음, 합니다, 됩니다, 입니다, 하게, 하여, 하므로, 했습니다, 위해, 부터, 까지, 사용""",
        Role.BEHAVIOUR: """하면, 이면, 으면, 되면, 경우, 때, 만, 반드시, 가능, 복사, 삭제, 반환, 확인,
            무시, 건너, 여부, 생략 시""",
    },
)

LANGUAGES = {
    "en": _ENGLISH,
    "de": _GERMAN,
    "fr": _FRENCH,
    "es": _SPANISH,
    "ru": _RUSSIAN,
    "ja": _JAPANESE,
    "zh": _CHINESE,
    "ko": _KOREAN,
}
